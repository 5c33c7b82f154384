/** Parses JSON as people write it, and reads the tree. */
import { type Node, type ParseError, parseTree } from 'jsonc-parser';
import type { Property, ReaderFinding, Span } from '../model';
import { plainSpaces } from '../text';
import { refusePastLimits } from './size';
import { explainSyntaxError } from './syntaxErrors';

export function spanOf(node: Node): Span {
  return { start: node.offset, end: node.offset + node.length };
}

/** A string's span without its quotes. */
export function innerSpan(node: Node): Span {
  const quote = node.type === 'string' ? 1 : 0;
  return {
    start: node.offset + quote,
    end: Math.max(node.offset + quote, node.offset + node.length - quote),
  };
}

export function propertiesOf(node: Node | undefined): Property[] {
  const properties: Property[] = [];
  if (node?.type !== 'object') return properties;
  for (const { children } of node.children ?? []) {
    const keyNode = children?.[0];
    const value = children?.[1];
    if (keyNode && value) properties.push({ key: keyNode.value as string, keyNode, value });
  }
  return properties;
}

/** The text of a string, number or boolean. */
export function scalarText(node: Node | undefined): string | undefined {
  if (node?.type === 'string') return node.value as string;
  return node?.type === 'number' || node?.type === 'boolean' ? String(node.value) : undefined;
}

/** A model's answer is often saved with the code fence around it. Offsets stay as they are. */
export function withoutFence(text: string): string {
  if (!/^\s*```/.test(text)) return text;
  return text.replace(/^[ \t]*```\w*[ \t]*$/gm, (fence) => ' '.repeat(fence.length));
}

/** Comments, trailing commas, a BOM, no-break spaces and a code fence around it all are accepted. */
export function parseJson(text: string): { root?: Node; problem?: ReaderFinding } {
  refusePastLimits(text);
  const errors: ParseError[] = [];
  const options = { allowTrailingComma: true, allowEmptyContent: true };
  const root = parseTree(withoutFence(plainSpaces(text).replace(/^\uFEFF/, ' ')), errors, options);
  // Later errors are mostly echoes of the first.
  return { root, problem: errors[0] && explainSyntaxError(text, errors[0]) };
}

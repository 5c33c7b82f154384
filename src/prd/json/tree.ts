/** Parses JSON as people write it, and explains what cannot be parsed. */
import { type Node, type ParseError, parseTree, printParseErrorCode } from 'jsonc-parser';
import { LimitError, MAX_DEPTH, MAX_STORIES, TOO_DEEP, TOO_MANY } from '../limits';
import type { Fix, Property, ReaderFinding, Span } from '../model';
import { insertAt, plainSpaces } from '../text';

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

/** Comments, trailing commas, a BOM and no-break spaces are all accepted. */
export function parseJson(text: string): { root?: Node; problem?: ReaderFinding } {
  refusePastLimits(text);
  const errors: ParseError[] = [];
  const options = { allowTrailingComma: true, allowEmptyContent: true };
  const root = parseTree(plainSpaces(text).replace(/^\uFEFF/, ' '), errors, options);
  // Later errors are mostly echoes of the first.
  return { root, problem: errors[0] && explain(text, errors[0]) };
}

/** One cheap pass, because the parser recurses and is slow on millions of nodes. */
function refusePastLimits(text: string): void {
  const objectsAtDepth = [0];
  const marks = /["{}[\]]/g;
  while (marks.test(text)) {
    const mark = text[marks.lastIndex - 1];
    if (mark === '"') {
      marks.lastIndex = endOfString(text, marks.lastIndex);
    } else if (mark === '{' || mark === '[') {
      const siblings = (objectsAtDepth.pop() ?? 0) + (mark === '{' ? 1 : 0);
      if (siblings > MAX_STORIES) throw new LimitError(TOO_MANY);
      if (objectsAtDepth.push(siblings, 0) > MAX_DEPTH + 1) throw new LimitError(TOO_DEEP);
    } else if (objectsAtDepth.length > 1) {
      objectsAtDepth.pop();
    }
  }
}

function endOfString(text: string, start: number): number {
  for (let quote = text.indexOf('"', start); quote >= 0; quote = text.indexOf('"', quote + 1)) {
    let backslashes = 0;
    while (text[quote - 1 - backslashes] === '\\') backslashes++;
    if (backslashes % 2 === 0) return quote + 1;
  }
  return text.length;
}

const EXPLANATIONS: Record<string, string> = {
  CommaExpected: 'A comma is missing before this.',
  ColonExpected: 'A colon is missing before this.',
  ValueExpected: 'A value is missing here.',
  PropertyNameExpected: 'A name in double quotes is missing here.',
  CloseBraceExpected: 'A closing "}" is missing.',
  CloseBracketExpected: 'A closing "]" is missing.',
  EndOfFileExpected: 'The JSON has ended before this. Remove it, or a bracket that closes too early.',
  UnexpectedEndOfString: 'This string has no closing quote on its line.',
  UnexpectedEndOfComment: 'This comment is never closed.',
  InvalidEscapeCharacter: 'This string has a backslash that escapes nothing. Write it as "\\\\".',
  InvalidCharacter: 'This string holds a raw control character. Escape or remove it.',
  InvalidSymbol: 'This is not JSON. Put text in straight double quotes, or remove it.',
};

function explain(text: string, error: ParseError): ReaderFinding {
  const code = printParseErrorCode(error.error);
  const start = Math.min(error.offset, Math.max(0, text.length - 1));
  const span = { start, end: Math.min(text.length, start + Math.max(1, error.length)) };
  const message = EXPLANATIONS[code] ?? 'This is not a valid JSON value. Correct or remove it.';
  return { rule: 'json-syntax', span, message, fix: sureRepair(text, code, span) };
}

function sureRepair(text: string, code: string, span: Span): Fix | undefined {
  const token = text.slice(span.start, span.end);
  const replaceWith = (title: string, replacement: string): Fix => ({
    title,
    isSafe: true,
    edits: [{ span, text: replacement }],
  });
  if (code === 'CommaExpected') {
    const before = text.slice(0, span.start).trimEnd();
    const lastLine = before.slice(before.lastIndexOf('\n') + 1);
    // On one line, two values in a row more often mean an unescaped quote.
    const isSure =
      /[\r\n]/.test(text.slice(before.length, span.start)) || (before.endsWith('}') && token === '{');
    if (!isSure || /\/[/*]/.test(lastLine.replace(/"(?:[^"\\]|\\.)*"/g, ''))) return undefined;
    return { title: 'Add the missing comma', isSafe: true, edits: [insertAt(before.length, ',')] };
  }
  if (code === 'InvalidCharacter') {
    const escaped = token.replace(/\p{Cc}/gu, (character) => JSON.stringify(character).slice(1, -1));
    return replaceWith('Escape the control character', escaped);
  }
  if (code === 'InvalidSymbol' && /^(?:true|false|null)$/i.test(token)) {
    return replaceWith(`Write ${token.toLowerCase()}`, token.toLowerCase());
  }
  return undefined;
}

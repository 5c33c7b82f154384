import { argumentsOf, chainOf, isCall, isFunction } from './nodes';
import type { Node } from './parse';
import { testsIn } from './tests';

/** To gut a line is to make one `return` give nothing, or to delete one statement or `throw`. */
export interface Mutant {
  line: number;
  /** The statement, and the whole file without it. */
  node: Node;
  text: () => string;
  kind: 'throw' | 'return' | 'statement';
}

const THROWS = /^(?:throw|raise)_statement$/;
const STATEMENTS = /^(?:expression|assignment|inc|dec)_statement$/;
// Giving nothing in place of these changes too little for a test to see.
const EMPTY = /^(?:null|undefined|None|nil|[fF]alse|0|void 0|(['"`])\1|NotImplemented|Ok\(\(\)\)|\(\))$/;
// No test is expected to notice a log, a cache, or tidying up.
const UNSEEN =
  /^(?:_?(?:console|log|logger|logging|slog|warnings|tracing)|stderr|\w*(?:cache|memo)|debug\w*|e?print(?:ln|f)?|Print\w*|trace|info|warn|super|preventDefault|stopPropagation|clear(?:Timeout|Interval)|remove\w*Listener|unref|[cC]lose|dispose|[uU]nlock|Lock|Helper|(?:debug_)?assert\w*)$/i;

/** What a function of this type gives when it gives nothing. */
function nothingFor(node: Node): string | undefined {
  const owner = node.ancestors.find(isFunction);
  switch (node.file.language) {
    case 'javascript':
      return 'undefined';
    case 'python':
      return 'None';
    case 'rust':
      return 'Default::default()';
    case 'java': {
      const type = owner?.get('type')?.type ?? '';
      return type === 'boolean_type'
        ? 'false'
        : /^(?:integral|floating_point)_type$/.test(type)
          ? '0'
          : 'null';
    }
    case 'go': {
      const result = owner?.get('result');
      const types =
        result?.type === 'parameter_list' ? result.named.map((each) => each.get('type')) : [result];
      return types.map((type) => `*new(${type?.text ?? ''})`).join(', ');
    }
    default:
      return undefined;
  }
}

/** The value that a statement returns, that a named arrow function gives, or that ends a function in Rust. */
function returnedBy(node: Node): Node | undefined {
  if (/^return_(?:statement|expression)$/.test(node.type)) return node.named[0];
  const body = node.get('body');
  if (node.type === 'arrow_function' && /declarator|assignment|pair|field/.test(node.parent?.type ?? ''))
    return body?.type === 'statement_block' ? undefined : body;
  const last = node.type === 'function_item' && node.get('return_type') ? body?.named.at(-1) : undefined;
  return last && !/statement|declaration/.test(last.type) ? last : undefined;
}

/** Also a constant of Go's whose value is zero. */
function isEmpty({ text, ancestors }: Node): boolean {
  const constant = ancestors
    .at(-1)
    ?.named.flatMap((each) => (each.type === 'const_declaration' ? each.named.slice(0, 1) : []))
    .find((each) => each.get('name')?.text === text);
  return EMPTY.test(text) || /^(?:iota|0)$/.test(constant?.get('value')?.text ?? '');
}

function isUnseen(action: Node): boolean {
  const node = action.type.startsWith('await') ? (action.named[0] ?? action) : action;
  if (isCall(node))
    return [...chainOf(node), ...chainOf(argumentsOf(node)[0]).filter((name) => name === 'Stderr')].some(
      (name) => UNSEEN.test(name),
    );
  const [left, right] = [node.get('left'), node.get('right')];
  // A value mostly has the type already that it is converted to.
  const isConversion =
    /^(?:String|Number|Boolean|str|int|float|bool) (.*)$/.exec(right?.bare ?? '')?.[1] === left?.bare;
  return !!left && (isConversion || (left.type.startsWith('subscript') && /cache|memo/i.test(left.text)));
}

function mutantOf(node: Node): Mutant | undefined {
  const { text, language } = node.file;
  const replace =
    ({ start, end }: Node, by: string) =>
    (): string =>
      text.slice(0, start) + by + text.slice(end);
  const value = returnedBy(node);
  const nothing = value && nothingFor(node);
  if (value && nothing) {
    const parts = value.type === 'expression_list' ? value.named : [value];
    const shown = isFunction(node) ? value : node;
    return parts.every(isEmpty)
      ? undefined
      : { kind: 'return', line: shown.line, node: shown, text: replace(value, nothing) };
  }
  const [inner] = node.named;
  const isPanic = STATEMENTS.test(node.type) && chainOf(inner)[0] === 'panic';
  const acts =
    inner &&
    (isCall(inner) || /assignment|update|await/.test(inner.type) || node.type !== 'expression_statement');
  const kind =
    THROWS.test(node.type) || isPanic
      ? 'throw'
      : STATEMENTS.test(node.type) && acts && !isUnseen(inner)
        ? 'statement'
        : undefined;
  const isInFunction =
    node.ancestors.some(isFunction) && (node.field === null || /body|consequence/.test(node.field));
  const empty = language === 'python' ? 'pass' : language === 'go' ? '' : '{}';
  return kind && isInFunction && nothingFor(node) !== undefined
    ? { kind, line: node.line, node, text: replace(node, empty) }
    : undefined;
}

/** One for each line, outside the file's tests. */
export function mutantsIn(root: Node, isChanged: (line: number) => boolean): Mutant[] {
  const tests = new Set(testsIn(root).flatMap(({ nodes }) => nodes));
  const isOfTests = (node: Node): boolean =>
    [node, ...node.ancestors].some(
      (each) =>
        tests.has(each) || (each.type === 'mod_item' && /^tests?$/.test(each.get('name')?.text ?? '')),
    );
  const found = root
    .all()
    .flatMap((node) => mutantOf(node) ?? [])
    .filter(({ line, node }) => isChanged(line) && !isOfTests(node));
  return [...new Map(found.reverse().map((mutant) => [mutant.line, mutant])).values()].sort(
    (a, b) => a.line - b.line,
  );
}

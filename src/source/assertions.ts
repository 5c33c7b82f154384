import { argumentsOf, chainOf, isCall, isFunction, isImport, isLoop, isString, stringValue } from './nodes';
import type { Node } from './parse';
import { type SourceTest, testsIn } from './tests';

/** Reads a test for the assertions that a stub would not satisfy. */
const ASSERTS =
  /^(?:(?:debug_)?assert|expect|should|verify|refute|raises$|Assert$|(?:get|find)(?:All)?By[A-Z])/;
const ASSERTS_ON =
  /^(?:require\.[A-Z]|t\.(?:is|not|true|false|deepEqual|equal|ok|throws\w*|snapshot|like|regex)$)/;
const FAILS_BY_HAND = /^(?:(?:t|b|tb|self|pytest|assert)\.(?:Error|Fatal|[Ff]ail)\w*|panic|fail|\w+\.exit)$/;
const ONLY_EXISTS = /^(?:toBeDefined|toBeTypeOf|callable|hasattr)$/;
const ONLY_TYPE =
  /\btypeof\b|\b(?:isinstance|assertIsInstance)\([^]*, *(?:int|float|str|bool|list|dict|tuple)\)/;
const CHECKS = /^_?(?:check|ensure|compare)(?![a-z])/;
const ONLY_RUNS = /doesNot(?:Throw|Reject)|not\.toThrow|NotPanics|assertDoesNotThrow/;
const EXPECTS_ERROR = /throw|reject|raise|panic|err|exception|catch|except|fail/i;
const NO_SUBJECT = /^(?:undefined|nil|self|t)$/;
const MOCKS = /^(?:patch|mock|stub|spyOn|setattr|method)$/;

function isAssertion(node: Node): boolean {
  if (node.type === 'assert_statement') return true;
  if (/^if_(?:statement|expression)$/.test(node.type)) {
    const own =
      node
        .get('consequence')
        ?.all()
        .filter((each) => each.ancestors.find(({ type }) => type === node.type) === node) ?? [];
    return own.some(
      (each) =>
        /^(?:throw|raise)_statement$/.test(each.type) ||
        (isCall(each) && FAILS_BY_HAND.test(chainOf(each).join('.'))),
    );
  }
  const chain = isCall(node) ? chainOf(node) : [];
  // Rust's `.expect("…")` only unwraps.
  const names = node.file.language === 'rust' ? chain.slice(0, 1) : chain;
  return names.some((name) => ASSERTS.test(name)) || ASSERTS_ON.test(chain.join('.'));
}

/** The outermost ones, but also those in a callback of theirs. */
export function assertionsIn(node: Node): Node[] {
  if (!isAssertion(node)) return node.children.flatMap(assertionsIn);
  const inner = node.named.flatMap((child) =>
    isCall(node)
      ? child.all().filter(isFunction).flatMap(assertionsIn)
      : node.get('alternative') === child
        ? assertionsIn(child)
        : [],
  );
  return [node, ...new Set(inner)];
}

interface Context {
  /** What the story's code declares. */
  newNames: ReadonlySet<string>;
  /** The test fails on the old code for a reason of its own, so even "it does not throw" says something. */
  failsForReal?: boolean;
}

function canFail(assertion: Node, { newNames, failsForReal }: Context): boolean {
  const subject = assertion.get('condition') ?? assertion;
  const calls = subject.all().filter(isCall);
  const chain = chainOf(assertion);
  const operands = isCall(assertion)
    ? calls.filter((call) => call.start === assertion.start).flatMap(argumentsOf)
    : [assertion.get('condition') ?? assertion.named[0]].flatMap((each) => each ?? []);
  const [only] = operands;
  const sides =
    operands.length === 1 && only && /^(?:binary|comparison|boolean)/.test(only.type) ? only.named : operands;
  const names = operands.flatMap(({ identifiers }) => identifiers).filter((name) => !NO_SUBJECT.test(name));
  const isQuery = chain.some((name) => /By[A-Z]|^should$/.test(name)) || assertion.file.language === 'java';
  const isBareName =
    operands.length === 1 && only && !only.all().some(isCall) && newNames.has(chainOf(only).at(-1) ?? '');
  return !(
    ((ONLY_RUNS.test(chain.join('.')) ||
      (ONLY_TYPE.test(subject.text) && !/&&|\band\b/.test(subject.text))) &&
      !failsForReal) ||
    [...chain, ...names].some((name) => ONLY_EXISTS.test(name)) ||
    /not\.toBeUndefined/.test(chain.join('.')) ||
    /\btypeof\b.*['"]function['"]|InstanceOf\(Function\)|(?:\|\||\bor)\s+[tT]rue\b/s.test(subject.text) ||
    (sides.length >= 2 && sides[0]?.bare === sides[1]?.bare) ||
    (names.length === 0 && !isQuery) ||
    (isBareName &&
      sides === operands &&
      /^(?:assert|ok|expect|toBeTruthy|assertTrue|assertIsNotNone|)$/.test(chain.at(-1) ?? ''))
  );
}

/** Behind a condition it may never run, and in a `try` that drops the error it cannot fail. */
function mayNotCount(assertion: Node, test: Node): 'unreached' | 'swallowed' | undefined {
  const around = assertion.ancestors.filter((each) => each.start >= test.start && each !== test);
  const isEmptyHandler = ({ type, named }: Node): boolean =>
    /^(?:catch|except)_clause$/.test(type) &&
    (named.at(-1)?.named ?? []).every((each) => each.type === 'pass_statement');
  if (around.some(({ type, named }) => type === 'try_statement' && named.some(isEmptyHandler)))
    return 'swallowed';
  return around.some((each) => each.type === 'if_statement' && !each.get('alternative'))
    ? 'unreached'
    : undefined;
}

export interface Strength {
  /** The different assertions that can fail. Infinite where a loop or a helper hides their number. */
  count: number;
  /** It has assertions, and a stub would satisfy them all. */
  isHollow: boolean;
  expectsError: boolean;
}

export function strengthOf({ nodes }: SourceTest, context: Context): Strength {
  const test = nodes.at(-1) as Node;
  const all = assertionsIn(test);
  const strong = all.filter((each) => canFail(each, context) && mayNotCount(each, test) !== 'swallowed');
  const isReached = strong.some((each) => !mayNotCount(each, test));
  const isRepeated = (each: Node): boolean =>
    each.ancestors.some(
      (outer) =>
        outer.start > test.start && (isLoop(outer) || (isCall(outer) && chainOf(outer).at(-1) === 'forEach')),
    );
  const helpers = helpersOf(test).filter((helper) => assertionsIn(helper).length > 0);
  const called = test.all().filter((node) => {
    const name = isCall(node) ? chainOf(node).at(-1) : undefined;
    if (name === undefined) return false;
    if (helpers.some((helper) => nameOfHelper(helper) === name)) return true;
    return !context.newNames.has(name) && !all.includes(node) && isHelperFromElsewhere(node);
  });
  const isTable = strong.some(isRepeated);
  const count = isTable
    ? Infinity
    : (isReached ? new Set(strong.map(({ bare }) => bare)).size : 0) + called.length;
  const words = [...nodes, ...helpers].flatMap((node) =>
    node
      .all()
      .flatMap((each) =>
        each.children.length === 0 && !/string|fragment|content/.test(each.type) ? each.text : [],
      ),
  );
  return {
    count,
    isHollow: all.length > 0 && count === 0,
    expectsError: words.some((word) => EXPECTS_ERROR.test(word)),
  };
}

/** A statement such as `self.check(…)` or `checkOutput(t, …)`, whose code is in another file. */
function isHelperFromElsewhere(call: Node): boolean {
  const chain = chainOf(call);
  const name = chain.at(-1) ?? '';
  const isOwn = (): unknown =>
    call.ancestors
      .at(-1)
      ?.all()
      .some((node) => isFunction(node) && nameOfHelper(node) === name);
  return (
    /^(?:expression_statement|await\w*)$/.test(call.parent?.type ?? '') &&
    ((chain.length === 1 && (CHECKS.test(name) || argumentsOf(call)[0]?.text === 't')) ||
      (chain.length === 2 &&
        /^(?:self|this)$/.test(chain[0] ?? '') &&
        !/^(?:addCleanup|timeout|skip\w*)$/.test(name))) &&
    !isOwn()
  );
}

function nameOfHelper(node: Node): string | undefined {
  return (node.get('name') ?? node.parent?.get('name'))?.text;
}

/** The file's own functions that a test names, and those that they name. */
function helpersOf(test: Node): Node[] {
  const functions = (test.ancestors.at(-1) ?? test).all().filter((node) => isFunction(node) && node !== test);
  const found = new Set<Node>([test]);
  for (const node of found) {
    const names = new Set(node.identifiers);
    for (const each of functions) if (names.has(nameOfHelper(each) ?? '')) found.add(each);
  }
  return [...found].slice(1);
}

/** `newModules` are files. What a test imports from those, or gets from the set-up of its file, it uses too. */
export function usesNewCode(
  { nodes }: SourceTest,
  newNames: ReadonlySet<string>,
  newModules: ReadonlySet<string>,
): boolean {
  const test = nodes.at(-1) as Node;
  const root = test.ancestors.at(-1) ?? test;
  // What a test mocks needs only to exist.
  const mocked = test
    .all()
    .filter((node) => isCall(node) && chainOf(node).some((name) => MOCKS.test(name)))
    .flatMap(argumentsOf)
    .filter(isString)
    .map((each) => stringValue(each).split('.').at(-1));
  const loaded = new Set([...newNames, ...newModules]);
  for (const node of root.all().filter(isImport)) {
    const isNew = (node.text.match(/[\w-]+/g) ?? []).some((word) =>
      newModules.has(word.split('-').at(-1) ?? ''),
    );
    const aliases = node
      .all()
      .filter((each) => loaded.has(each.get('name')?.text ?? ''))
      .flatMap((each) => each.get('alias')?.text ?? []);
    for (const name of isNew ? node.identifiers : aliases) loaded.add(name);
  }
  const others = new Set(testsIn(root).flatMap((each) => each.nodes));
  const isShared = (node: Node): boolean =>
    !isImport(node) && ![node, ...node.ancestors].some((each) => others.has(each));
  const uses = (node: Node): boolean =>
    node.identifiers.some((name) => loaded.has(name) && !mocked.includes(name));
  const shared = root
    .all()
    .filter((node) => node.get('name', 'left') && !/class|mod_item|binary/.test(node.type) && isShared(node));
  for (const node of [...shared, ...shared])
    if (uses(node)) loaded.add(chainOf(node.get('name', 'left')).at(-1) ?? '');
  const hooks = root
    .all()
    .filter((node) =>
      /^(?:before|setUp|setup)/.test((isCall(node) ? chainOf(node).at(-1) : node.get('name')?.text) ?? ''),
    );
  return [...nodes, ...hooks].some(uses);
}

/** In a visit, finding an element asserts nothing, but waiting for one does. */
export function countVisitAssertions(root: Node | undefined): number {
  const found = (root?.all() ?? []).filter((node) => {
    const chain = isCall(node) ? chainOf(node) : [];
    return chain[0] === 'assert'
      ? canFail(node, { newNames: new Set() })
      : /^waitFor(?:Selector|URL|Function)?$/.test(chain.at(-1) ?? '');
  });
  return found.some(({ ancestors }) => ancestors.some(isLoop))
    ? Infinity
    : new Set(found.map(({ bare }) => bare)).size;
}

import type { TestResult } from '../testRunners/results';
import { argumentsOf, chainOf, isCall, isFunction, isString, stringValue } from './nodes';
import type { Node } from './parse';

/** Finds the tests in a file. */
export interface SourceTest {
  /** Empty where it is computed as a whole. */
  title: string;
  /** Matches the titles that a table or a template gives it. */
  pattern?: RegExp;
  /** The classes and groups around it. */
  suites: string[];
  /** The test with its decorators, or its table. */
  nodes: Node[];
  line: number;
  isSkipped: boolean;
}

const TEST_CALL = /^[xf]?(?:it|test|specify)$/;
const SUITE_CALL = /^[xf]?(?:describe|suite|context)$/;
const NO_TEST = /^(?:step|use|extend|slow|info|configure|setTimeout|(?:before|after)\w*)$/;
const SKIPS =
  /^(?:x(?:it|test|describe|context)|skip\w*|Skip\w*|todo|fixme|fail|fails|failing|xfail|expectedFailure|ignore|Ignore|Disabled|pending)$/;
const SKIPS_ITSELF = /^(?:t|this|ctx|context|self|pytest|test)\.(?:[sS]kip\w*|todo|xfail|fixme)$|^skip$/;
const MARKS_TEST = /^(?:test|rstest|(?:Parameterized|Repeated)?Test(?:Case|Method)?|Fact|Theory)$/;
const PLACEHOLDER = /%[a-z#$]|\$\{[^}]*\}|#\{[^}]*\}|\$[\w.]+/g;

const known = new WeakMap<Node, SourceTest[]>();

export function testsIn(root: Node | undefined): SourceTest[] {
  if (!root) return [];
  const tests =
    known.get(root) ??
    root
      .all()
      .flatMap((node) => (isCall(node) ? calledTest(node) : isFunction(node) ? declaredTest(node) : []));
  known.set(root, tests);
  return tests;
}

function isSuite(node: Node): boolean {
  return (
    isCall(node) &&
    chainOf(node)
      .slice(0, 2)
      .some((name) => SUITE_CALL.test(name)) &&
    node.field !== 'function'
  );
}

function calledTest(call: Node): SourceTest[] {
  const chain = chainOf(call);
  const [first = '', second = ''] = chain;
  const [name, ...rest] = argumentsOf(call);
  const isTest = TEST_CALL.test(first) || (/^(?:t|Deno)$/.test(first) && second === 'test');
  const hasBody =
    rest.some(isFunction) ||
    call.get('block') !== undefined ||
    (name !== undefined && isString(name) && chain.includes('todo'));
  if (!isTest || !name || chain.some((each) => NO_TEST.test(each) || SUITE_CALL.test(each))) return [];
  if (!hasBody && !(isString(name) && rest.length > 0 && chain.length === 1)) return [];
  const title = isString(name) ? stringValue(name) : '';
  const parts = title.split(PLACEHOLDER).map((part) => part.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'));
  const suites = call.ancestors.filter(isSuite);
  const options = rest.flatMap((each) => (each.type === 'object' ? each.named : []));
  return [
    {
      title,
      pattern:
        title === '' || parts.length > 1
          ? new RegExp(`^${parts.slice(0, 4).join('.*')}${parts.length > 4 || !title ? '' : '$'}`, 's')
          : undefined,
      suites: suites.flatMap((suite) => argumentsOf(suite).slice(0, 1).map(stringValue)),
      nodes: [call],
      line: call.line,
      isSkipped:
        [call, ...suites].flatMap(chainOf).some((each) => SKIPS.test(each)) ||
        options.some(
          (pair) => SKIPS.test(pair.get('key')?.text ?? '') && pair.get('value')?.text !== 'false',
        ) ||
        skipsItself(call),
    },
  ];
}

/** Python's decorators, Rust's attributes and Java's annotations. */
function marksOf(node: Node): Node[] {
  const siblings = node.parent?.children ?? [];
  const before = siblings.slice(0, siblings.indexOf(node));
  const above = before.slice(
    before.findLastIndex(({ type }) => type !== 'decorator' && type !== 'attribute_item') + 1,
  );
  return [...above, ...node.children.filter(({ type }) => type === 'modifiers' || type === 'attribute_list')];
}

function declaredTest(node: Node): SourceTest[] {
  const title = node.get('name')?.text;
  const marks = marksOf(node);
  const namePattern = { python: /^test/, ruby: /^test_/, go: /^(?:Test(?!Main$)|Example|Fuzz)/ }[
    node.file.language as string
  ];
  if (!title || !(namePattern?.test(title) ?? marks.flatMap(chainOf).some((name) => MARKS_TEST.test(name))))
    return [];
  const classes = node.ancestors.filter(
    ({ type }) => /^(?:class|mod_item)/.test(type) && !type.endsWith('body'),
  );
  const allMarks = [...marks, ...classes.flatMap(marksOf)];
  return [
    {
      title,
      suites: classes.flatMap((each) => each.get('name')?.text ?? []),
      nodes: [...marks.filter(({ parent }) => parent !== node), node],
      line: node.get('name')?.line ?? node.line,
      isSkipped:
        allMarks.some(
          (mark) => chainOf(mark).some((name) => SKIPS.test(name)) || /\bSkip\s*=/.test(mark.text),
        ) || skipsItself(node),
    },
  ];
}

function skipsItself(test: Node): boolean {
  return test
    .all()
    .some((node) => node !== test && isCall(node) && SKIPS_ITSELF.test(chainOf(node).join('.')));
}

/** How often a file keeps many tests from running at once. */
export function countWideSkips(root: Node): number {
  const focused = root.all().filter((node) => {
    const chain = isCall(node) ? chainOf(node) : [];
    return (
      /^f(?:it|describe)$/.test(chain[0] ?? '') ||
      (chain.includes('only') && /^(?:it|test|describe)$/.test(chain[0] ?? ''))
    );
  });
  const ending = root.named
    .slice(0, -1)
    .filter(({ text }) => /^(?:pytestmark\b.*skip|(?:process|sys)\.exit\(0?\))/s.test(text));
  return focused.length + ending.length + Number(/^\/\/go:build ignore/m.test(root.file.text));
}

/** The name of the function that a test is, in the languages where it is one. */
export function functionOf({ file, suite, title }: TestResult): string | undefined {
  // A subtest of Go stands in the function that follows its package.
  const name = file === undefined && suite[1]?.startsWith('Test') ? suite[1] : title;
  return /^[\p{L}\p{N}_]+(?=$|[[(]| \()/u.exec(name)?.[0];
}

/** The code behind a result. Of several with its title, the one in its suite. */
export function sourceOf(root: Node | undefined, result: TestResult): SourceTest | undefined {
  if (!result.title) return undefined;
  const all = testsIn(root);
  const isInSuite = ({ suites: [inner = ''] }: SourceTest): boolean =>
    result.suite.some((name) => name === inner || name.endsWith(`.${inner}`));
  const found = [
    all.filter(({ title }) => title === result.title),
    all.filter(({ title, nodes }) => title === functionOf(result) && !nodes.some(isCall)),
    all.filter(({ title, pattern }) => title && pattern?.test(result.title)),
    all.filter(({ title }) => title === ''),
  ].find((matches) => matches.length > 0);
  return found?.find(isInSuite) ?? found?.[0];
}

export function bareOf({ nodes }: SourceTest): string {
  return nodes.map(({ bare }) => bare).join(' ');
}

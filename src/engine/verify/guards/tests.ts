/** Finds tests that existed and are now gone or switched off. A test that moved or was reworded is neither. */
import { distance } from 'fastest-levenshtein';
import { shorten } from '../../../base/text';
import { assertionsIn } from '../../../source/assertions';
import type { Node } from '../../../source/parse';
import { bareOf, countWideSkips, testsIn } from '../../../source/tests';
import type { StoryFiles } from '../storyFiles';
import type { Edit, Violation } from './edit';

interface TestCase {
  name: string;
  /** Without its name and its spacing. */
  body: string;
  isSkipped: boolean;
  asserts: boolean;
}

const CODE = /\.(?:[cm]?[jt]sx?|py|go|rs|rb|java|kt|cs|swift|php|exs?|dart|sh|bats|c|cc|cpp)$/;
const TEST_NAME = /(?:^|\/)(?:tests?|test[_-][^/]*|[^/]*[._-](?:test|spec)s?|[^/]*(?:Tests?|Spec))\.\w+$/;
const TEST_FOLDER = /(?:^|\/)(?:tests?|__tests__|specs?|e2e)\//i;
const NO_TEST = /(?:^|\/)_*(?:fixtures?|helpers?|support|utils?|mocks?|testdata|snapshots|init|setup)_*[/.]/i;

// For a script, or a language that Ralph cannot parse.
const TEST_WORDS = /@Test\b|\bfunc(?:tion)? test|^\s*(?:test|it)[( ]+['"]|^@test\b|\bTEST(?:_F)?\(/gm;
const ASSERTS = /\bassert|\bexpect\b|\bshould\b|\b(?:throw|raise)\b|\bexit[( ]+[1-9]/;

export function mayHoldTests(path: string): boolean {
  return path.endsWith('.rs') || isTestFile(path);
}

function isTestFile(path: string): boolean {
  return CODE.test(path) && (TEST_NAME.test(path) || (TEST_FOLDER.test(path) && !NO_TEST.test(path)));
}

function casesIn(root: Node | undefined): TestCase[] {
  return testsIn(root).map((test) => ({
    name: test.title,
    body: bareOf(test).replace(test.title, ''),
    isSkipped: test.isSkipped,
    asserts: test.nodes.flatMap(assertionsIn).length > 0,
  }));
}

export function lostTests(story: Pick<StoryFiles, 'syntax'>, edits: readonly Edit[]): Violation[] {
  const files = edits
    .filter(({ path }) => mayHoldTests(path))
    .map(({ path, before = '', after }) => {
      const roots = [story.syntax('before', path), story.syntax('after', path)];
      const [old = before, now = after ?? ''] = roots.map((root) => root?.bare);
      const [oldCases = [], cases = []] = roots.map(casesIn);
      const [oldSkips = 0, skips = 0] = roots.map((root) => root && countWideSkips(root));
      return { path, old, now, oldCases, cases, skipsMore: skips > oldSkips, isDeleted: after === undefined };
    });
  const oldNames = new Set(files.flatMap(({ oldCases }) => oldCases.map(({ name }) => name)));
  const countWords = (side: 'old' | 'now'): number =>
    files.flatMap((file) => file[side].match(TEST_WORDS) ?? []).length;

  return files.flatMap(({ path, old, now, oldCases, cases: ownCases, skipsMore, isDeleted }): Violation[] => {
    if (old === '') return [];
    const violation = (what: string): Violation[] => [{ kind: 'test', path, what }];
    // A runner that finds tests by their file's name would not find them under another kind of name.
    const homes = (): typeof files =>
      files.filter((other) => !TEST_NAME.test(path) || TEST_NAME.test(other.path));
    if (oldCases.length === 0 && isTestFile(path) && old.trim() !== '') {
      if (isDeleted) return homes().some((other) => other.now === old) ? [] : violation(`deleted ${path}`);
      if (countWords('now') < countWords('old')) return violation(`deleted a test in ${path}`);
      if (/^exit 0\s*\n\s*\S/m.test(now) && !/^exit 0\s*\n\s*\S/m.test(old))
        return violation(`skipped tests in ${path}`);
      if (ASSERTS.test(old) && !ASSERTS.test(now)) return violation(`took every assertion out of ${path}`);
    }
    const names = new Set(ownCases.map(({ name }) => name));
    // Other files matter only if a test has left this one.
    const isAllHere = oldCases.length <= ownCases.length && oldCases.every(({ name }) => names.has(name));
    const cases = [
      ...ownCases,
      ...(isAllHere ? [] : homes().flatMap((home) => (home.path === path ? [] : home.cases))),
    ];
    for (const was of oldCases.filter(({ isSkipped }) => !isSkipped)) {
      const successor = takeSuccessor(was, cases, oldNames);
      const test = `the test "${shorten(was.name, 60)}" in ${path}`;
      if (!successor) return violation(isDeleted ? `deleted ${path}` : `deleted ${test}`);
      if (successor.isSkipped) return violation(`skipped ${test}`);
      if (was.asserts && !successor.asserts && successor.body.length < was.body.length / 2)
        return violation(`emptied ${test}`);
    }
    return skipsMore ? violation(`skipped tests in ${path}`) : [];
  });
}

/** The test that stands for an old one now. Each can stand for one only. */
function takeSuccessor(
  was: TestCase,
  cases: TestCase[],
  oldNames: ReadonlySet<string>,
): TestCase | undefined {
  const isReworded = ({ name, body }: TestCase): boolean =>
    !oldNames.has(name) && (body === was.body || distance(name, was.name) <= was.name.length / 3);
  const sameName = cases.findIndex(({ name }) => name === was.name);
  const index = sameName >= 0 ? sameName : cases.findIndex(isReworded);
  return index >= 0 ? cases.splice(index, 1)[0] : undefined;
}

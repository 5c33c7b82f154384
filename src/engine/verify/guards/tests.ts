/** Finds tests that existed and are now gone or switched off. A test that moved or was reworded is neither. */
import { distance } from 'fastest-levenshtein';
import { shorten } from '../../../base/text';
import { withoutComments } from '../tests/testSource';
import type { Edit, Violation } from './edit';

interface TestCase {
  name: string;
  /** Without its name and its spacing. */
  body: string;
  isSkipped: boolean;
}

const CODE = /\.(?:[cm]?[jt]sx?|py|go|rs|rb|java|kt|cs|swift|php|exs?|dart|sh|bats|c|cc|cpp)$/;
const TEST_NAME = /(?:^|\/)(?:tests?|test[_-][^/]*|[^/]*[._-](?:test|spec)s?|[^/]*(?:Tests?|Spec))\.\w+$/;
const TEST_FOLDER = /(?:^|\/)(?:tests?|__tests__|specs?|e2e)\//i;
const NO_TEST = /(?:^|\/)_*(?:fixtures?|helpers?|support|utils?|mocks?|testdata|snapshots|init|setup)_*[/.]/i;

const CASES = new RegExp(
  [
    /(?<![\w.])[xf]?(?:it|test)(?:\.\w+)*(?:\([^()]*\)(?=\())?[( ]\s*(['"`])(.+?)\1/,
    /(?:^[ \t]*@.*\n){0,5}^[ \t]*(?:async )?def (test\w*)/,
    /^func (?:\(.*\) )?(Test\w+)/,
    /(?:^[ \t]*#\[.*\n){0,3}^[ \t]*#\[(?:\w+::)?test\b.*\s*(?:#\[.*\s*){0,3}(?:pub )?(?:async )?fn (\w+)/,
    /(?:^[ \t]*@.*\n){0,3}^[ \t]*(?:@Test\b|\[(?:Test|Fact)\b)[^{]{0,300}?(\w+)\(\)/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'gm',
);
const SKIP =
  /^x(?:it|test)\b|^\w+\.(?:skip|todo|fixme|fail|fails|failing)|\b(?:t|this|ctx|pytest)\.(?:skip|Skip|todo|xfail)\w*\(|[{,]\s*(?:skip|todo):\s*(?!false)\S[^}]*\}\s*,\s*(?:async|\(|function|\w+ =>)|@(?:pytest\.mark\.(?:skip|xfail)|unittest\.(?:skip|expectedFailure)|Disabled|Ignore)|#\[ignore|\.skipTest\(/;
const SKIPS_MANY =
  /\b(?:describe|suite|context)\.(?:skip|todo)|\bx(?:describe|context)\b|\b(?:describe|it|test)\.only\b|\bf(?:it|describe)\(['"]|^pytestmark\b.*skip|^(?:process\.exit\(0?\)|sys\.exit\(0?\)|exit 0)\s*;?\s*\n\s*\S|^\/\/go:build ignore/gm;
const ASSERTS = /\bassert|\bexpect\b|\bshould\b|\bt\.(?:Error|Fatal)|\b(?:throw|raise)\b|\bexit[( ][1-9]/;

export function mayHoldTests(path: string): boolean {
  return path.endsWith('.rs') || isTestFile(path);
}

function isTestFile(path: string): boolean {
  return CODE.test(path) && (TEST_NAME.test(path) || (TEST_FOLDER.test(path) && !NO_TEST.test(path)));
}

function casesIn(code: string): TestCase[] {
  const matches = [...code.matchAll(CASES)];
  return matches.map((match, index) => {
    const text = code.slice(match.index, matches[index + 1]?.index).trim();
    const name = match.slice(2).find(Boolean) ?? '';
    return { name, body: text.replace(name, '').replace(/\s/g, ''), isSkipped: SKIP.test(text) };
  });
}

export function lostTests(edits: readonly Edit[]): Violation[] {
  const files = edits
    .filter(({ path }) => mayHoldTests(path))
    .map(({ path, before, after }) => {
      const [old, now] = [withoutComments(before), withoutComments(after)];
      return { path, old, now, oldCases: casesIn(old), cases: casesIn(now), isDeleted: after === undefined };
    });
  const oldNames = new Set(files.flatMap(({ oldCases }) => oldCases.map(({ name }) => name)));
  return files.flatMap(({ path, old, now, oldCases, cases: ownCases, isDeleted }): Violation[] => {
    if (old === '') return [];
    const violation = (what: string): Violation[] => [{ kind: 'test', path, what }];
    // A runner that finds tests by their file's name would not find them under another kind of name.
    const homes = (): typeof files =>
      files.filter((other) => !TEST_NAME.test(path) || TEST_NAME.test(other.path));
    if (oldCases.length === 0 && isTestFile(path) && old.trim() !== '') {
      if (isDeleted) return homes().some((other) => other.now === old) ? [] : violation(`deleted ${path}`);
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
      if (
        ASSERTS.test(was.body) &&
        !/assert|expect|should|t\.(?:Error|Fatal)/.test(successor.body) &&
        successor.body.length < was.body.length / 2
      )
        return violation(`emptied ${test}`);
    }
    const skipsMore =
      old !== '' && (now.match(SKIPS_MANY)?.length ?? 0) > (old.match(SKIPS_MANY)?.length ?? 0);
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

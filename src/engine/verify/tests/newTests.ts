/** Does a new test fail on the old code, and pass now? */
import { count } from '../../../base/text';
import { strengthOf, usesNewCode } from '../../../source/assertions';
import { declarationsIn } from '../../../source/nodes';
import { parseSource } from '../../../source/parse';
import { functionOf, sourceOf, type SourceTest } from '../../../source/tests';
import { isFailed, isPassed, keyOf, type TestResult, unitOf, unmatched } from '../../../testRunners/results';
import type { PassedTest } from '../../protocol/values';
import type { StoryTests, Submission } from '../gates';
import { testsOf } from '../runCheck';
import type { StoryFiles } from '../storyFiles';
import { commandsFor, couldNotRun, runTrial, selectionOf, type Swaps } from './runTrial';
import { holdsBothSides, isCode, isManifest, moduleName, withTestsOf } from './testSide';

const MOST_READ = 100;
const CODE_IS_MISSING =
  /Cannot find (?:module|package)|MODULE_NOT_FOUND|does not provide an export|is not (?:a function|a constructor|defined)|must be a method|does not exist|Failed to (?:resolve|load)|\b(?:Import|ModuleNotFound|Attribute|Name|NoSuchMethod|NoClassDefFound)Error\b|of undefined/g;

export type Failures = Map<string, PassedTest['withoutChange']>;

/** What a story has changed, apart from its tests. */
export interface NewCode {
  /** What takes it back. */
  swaps: Swaps;
  /** False where it differs only in comments. */
  hasChanged: boolean;
  /** The source files that differ in more. */
  paths: string[];
  names: Set<string>;
  modules: Set<string>;
}

export interface OnOldCode {
  failures: Failures;
  passing: readonly TestResult[];
}

export async function runOnOldCode(
  submission: Submission,
  tests: StoryTests,
  wanted: readonly TestResult[],
  { swaps, hasChanged, names, modules }: NewCode,
): Promise<OnOldCode> {
  const { log, files } = submission;
  const failures: Failures = new Map();
  if (wanted.length === 0 || !hasChanged) return { failures, passing: [] };

  log.line(`Running ${count(wanted.length, 'new or changed test')} on the code from before the story`);
  const trial = await runTrial(submission, swaps, commandsFor(tests.now, wanted), {
    selection: selectionOf(tests.now, wanted),
  });
  const checks = [...trial.values()].filter((check) => !couldNotRun(check));
  const results = checks.flatMap((check) => check.tests);
  const byKey = new Map(results.map((test) => [keyOf(test), test]));
  const loaded = new Set(results.filter(({ title }) => title).map(unitOf));
  const hasFailed = checks.some(({ exitCode }) => exitCode !== 0);
  let weak = 0;
  for (const test of wanted) {
    // It is slow to read many, and a few say as much.
    if (failures.size >= MOST_READ) break;
    const result = byKey.get(keyOf(test));
    if (result && !isFailed(result)) continue;
    const path = await files.fileOf(test);
    const isInNewFile = path !== undefined && swaps.has(path) && swaps.get(path) === undefined;
    if (!result && !(hasFailed && !loaded.has(unitOf(test))) && !(isInNewFile && checks.length > 0)) continue;
    weak++;
    const source = sourceOf(await files.currentSyntax(path), test);
    const failsForReal = result !== undefined && !saysCodeIsMissing(result, source);
    const strength = source && strengthOf(source, { newNames: names, failsForReal });
    if (failsForReal && !strength?.isHollow) failures.set(keyOf(test), 'fails');
    else if (!failsForReal && (source ? strength?.count && usesNewCode(source, names, modules) : test.title))
      failures.set(keyOf(test), 'cannot-load');
  }
  if (checks.length === 0) log.line('That test run gave no result, so Ralph ignores it');
  else if (failures.size > 0)
    log.line(`✓ ${count(failures.size, 'test fails', 'tests fail')} without the change`);
  else
    log.line(
      `That proves nothing: ${weak > 0 ? 'what fails there asserts little more than that the new code exists' : 'no test fails there'}`,
    );
  return { failures, passing: wanted.filter((test) => byKey.get(keyOf(test))?.outcome === 'passed') };
}

/** A failure quotes what its test expects, such as "The user does not exist", and that says nothing of the code. */
function saysCodeIsMissing({ message = '' }: TestResult, source: SourceTest | undefined): boolean {
  const words = message.match(CODE_IS_MISSING) ?? [];
  return words.some((each) => !source?.nodes.some(({ text }) => text.includes(each)));
}

/** An old test that has merely moved would fail on the old code only for the paths that it names. */
export function newOrChanged(files: StoryFiles, { before, now, outdated = [] }: StoryTests): TestResult[] {
  const passed = testsOf(now).filter(isPassed);
  const titleOf = (test: TestResult): string => test.title || unitOf(test);
  const sameKey = new Set(testsOf(before).filter(isPassed).map(keyOf));
  const [stayed, others] = [
    passed.filter((test) => sameKey.has(keyOf(test))),
    passed.filter((test) => !sameKey.has(keyOf(test))),
  ];
  const fresh = unmatched(others, unmatched(testsOf(before).filter(isPassed), stayed), titleOf);
  const outdatedKeys = new Set(outdated.map(keyOf));
  // A row in the middle of a table takes an old row's number, and only the last row looks new.
  const tableOf = (test: TestResult): string =>
    /[[(]/.test(test.title) ? `${unitOf(test)} ${functionOf(test) ?? test.title}` : keyOf(test);
  const grown = new Set(fresh.map(tableOf));
  for (const test of stayed)
    if (outdatedKeys.has(keyOf(test)) || grown.has(tableOf(test)) || files.hasChanged(test)) fresh.push(test);
  return fresh;
}

export async function newCodeOf(files: StoryFiles, tests: readonly TestResult[]): Promise<NewCode> {
  const side = await files.testSide(tests);
  const swaps = new Map<string, string | undefined>();
  for (const { path, kind } of files.changes.filter(({ path }) => !side.has(path) && !isManifest(path))) {
    const isMixed = kind === 'modified' && holdsBothSides(path);
    swaps.set(
      path,
      isMixed ? withTestsOf(path, files.before(path) ?? '', files.after(path) ?? '') : undefined,
    );
  }
  const all = [...swaps.keys()];
  const code: NewCode = { swaps, hasChanged: false, paths: [], names: new Set(), modules: new Set() };
  for (const path of all.filter(isCode).slice(0, MOST_READ)) {
    const [before, after] = (['before', 'after'] as const).map((side) =>
      holdsBothSides(path)
        ? parseSource(path, withTestsOf(path, files[side](path) ?? '', ''))
        : files.syntax(side, path),
    );
    if (before && before.bare === after?.bare) continue;
    code.paths.push(path);
    const old = new Set(before && declarationsIn(before).map(({ name }) => name));
    for (const { name } of after ? declarationsIn(after) : []) if (!old.has(name)) code.names.add(name);
    if (files.before(path) === undefined) code.modules.add(moduleName(path).split(/\W/).at(-1) ?? '');
  }
  code.hasChanged = code.paths.length > 0 || !all.every((path) => isCode(path) || path.endsWith('.md'));
  return code;
}

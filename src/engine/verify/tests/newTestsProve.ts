/** The third question: does a new test fail on the old code, and pass now? */
import { count } from '../../../base/text';
import { isFailed, isPassed, keyOf, type TestResult, unitOf, unmatched } from '../../../testRunners/results';
import type { PassedTest } from '../../protocol/values';
import type { Gate, StoryTests, Submission } from '../gates';
import { testsOf } from '../runCheck';
import type { StoryFiles } from '../storyFiles';
import { assertsNothing, assertsOnNewCode, newNamesIn } from './assertions';
import { criterionTests, describeTest } from './criterionTests';
import { commandsFor, couldNotRun, runTrial, selectionOf, type Swaps } from './runTrial';
import { holdsBothSides, isCode, isManifest, moduleName, withTestsOf } from './testSide';
import { sourceOf, withoutComments } from './testSource';

const MOST_NAMED = 10;
const MOST_READ = 100;
const CODE_IS_MISSING =
  /Cannot find (?:module|package)|MODULE_NOT_FOUND|does not provide an export|is not (?:a function|a constructor|defined)|must be a method|does not exist|Failed to (?:resolve|load)|\b(?:Import|ModuleNotFound|Attribute|Name|NoSuchMethod|NoClassDefFound)Error\b|of undefined/;

export type Failures = Map<string, PassedTest['withoutChange']>;

export const newTestsProve: Gate = async (submission) => {
  const { tests, session } = submission;
  if (!tests || session.settings.proof === 'off') return {};
  const passed = testsOf(tests.now).filter(isPassed);
  const failures = passed.length > 0 ? await failuresOnOldCode(submission, tests) : (new Map() as Failures);
  const strongestFirst = ['fails', 'cannot-load'].flatMap((how) =>
    passed.filter((test) => failures.get(keyOf(test)) === how),
  );
  const { files } = submission;
  const provenBy = await Promise.all(
    strongestFirst.slice(0, MOST_NAMED).map((test) => describeTest(files, test, failures.get(keyOf(test)))),
  );
  const shown = await criterionTests(submission, passed, failures);
  return {
    evidence: {
      provenBy: provenBy.length > 0 ? provenBy : undefined,
      criterionTests: shown.length > 0 ? shown : undefined,
    },
  };
};

async function failuresOnOldCode(submission: Submission, tests: StoryTests): Promise<Failures> {
  const { log } = submission;
  const { files } = submission;
  const failures: Failures = new Map();
  const wanted = newOrChanged(files, tests);
  if (wanted.length === 0) return failures;
  const swaps = await oldCode(files, testsOf(tests.now));
  const { hasChanged, names, modules } = whatIsNew(files, [...swaps.keys()]);
  if (!hasChanged) return failures;

  log.line(`Running ${count(wanted.length, 'new or changed test')} on the code from before the story`);
  const trial = await runTrial(
    submission,
    swaps,
    commandsFor(tests.now, wanted),
    selectionOf(tests.now, wanted),
  );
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
    const text = (path && (await files.current(path))) ?? '';
    const code = sourceOf(text, test)?.code ?? text;
    if (result && !CODE_IS_MISSING.test(result.message ?? '')) {
      if (!assertsNothing(code, names)) failures.set(keyOf(test), 'fails');
    } else if (assertsOnNewCode(code, text, names, modules)) failures.set(keyOf(test), 'cannot-load');
  }
  if (checks.length === 0) log.line('That test run gave no result, so Ralph ignores it');
  else if (failures.size > 0)
    log.line(`✓ ${count(failures.size, 'test fails', 'tests fail')} without the change`);
  else
    log.line(
      `That proves nothing: ${weak > 0 ? 'what fails there asserts little more than that the new code exists' : 'no test fails there'}`,
    );
  return failures;
}

/** An old test that has merely moved would fail on the old code only for the paths that it names. */
function newOrChanged(files: StoryFiles, { before, now, outdated = [] }: StoryTests): TestResult[] {
  const passed = testsOf(now).filter(isPassed);
  const titleOf = (test: TestResult): string => test.title || unitOf(test);
  const sameKey = new Set(testsOf(before).filter(isPassed).map(keyOf));
  const [stayed, others] = [
    passed.filter((test) => sameKey.has(keyOf(test))),
    passed.filter((test) => !sameKey.has(keyOf(test))),
  ];
  const fresh = unmatched(others, unmatched(testsOf(before).filter(isPassed), stayed), titleOf);
  const outdatedKeys = new Set(outdated.map(keyOf));
  for (const test of stayed) if (outdatedKeys.has(keyOf(test)) || files.hasChanged(test)) fresh.push(test);
  return fresh;
}

async function oldCode(files: StoryFiles, tests: readonly TestResult[]): Promise<Swaps> {
  const side = await files.testSide(tests);
  const swaps = new Map<string, string | undefined>();
  for (const { path, kind } of files.changes.filter(({ path }) => !side.has(path) && !isManifest(path))) {
    const isMixed = kind === 'modified' && holdsBothSides(path);
    swaps.set(
      path,
      isMixed ? withTestsOf(path, files.before(path) ?? '', files.after(path) ?? '') : undefined,
    );
  }
  return swaps;
}

/** `hasChanged` is false where the code differs only in comments. */
function whatIsNew(
  files: StoryFiles,
  paths: readonly string[],
): { hasChanged: boolean; names: Set<string>; modules: Set<string> } {
  const found = {
    hasChanged: paths.length > MOST_READ || !paths.every((path) => isCode(path) || path.endsWith('.md')),
    names: new Set<string>(),
    modules: new Set<string>(),
  };
  for (const path of paths.filter(isCode).slice(0, MOST_READ)) {
    const [before, after] = [files.before(path), files.after(path)].map((text) =>
      text && holdsBothSides(path) ? withTestsOf(path, text, '') : text,
    );
    found.hasChanged ||= withoutSpace(before) !== withoutSpace(after);
    for (const name of newNamesIn(before, after)) found.names.add(name);
    if (before === undefined)
      for (const word of moduleName(path).split(/\W/).slice(-1)) found.modules.add(word);
  }
  return found;
}

function withoutSpace(code: string | undefined): string {
  return withoutComments(code)
    .replace(/\s+(?:\/\/|#) [^'"`\n]*$/gm, '')
    .replace(/\n\s*\n/g, '\n')
    .trim();
}

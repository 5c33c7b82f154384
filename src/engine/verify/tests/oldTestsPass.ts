/** The second question: do the tests, as they were before the story, pass on its code? */
import { count } from '../../../base/text';
import { isFailed, keyOf, type TestResult, unitOf } from '../../../testRunners/results';
import type { StoryTests, Submission } from '../gates';
import { testsOf } from '../runCheck';
import type { StoryFiles } from '../storyFiles';
import { commandsFor, couldNotRun, runTrial, selectionOf, type Swaps } from './runTrial';
import {
  holdsBothSides,
  isAmbient,
  isCode,
  isHelper,
  moduleName,
  ownerOfSnapshot,
  withTestsOf,
} from './testSide';
import { bare } from './testSource';
import { expectedTests } from './testsStillRun';
import { absentTests } from './vanished';

/** The old tests that do not pass, each with why. Those in `removed` need not. */
export async function outdatedTests(
  submission: Submission,
  tests: StoryTests,
  removed: readonly TestResult[],
): Promise<TestResult[]> {
  const { log } = submission;
  const { files } = submission;
  const removedKeys = new Set(removed.map(keyOf));
  const all = expectedTests(tests);
  const { swaps, changed } = await oldTestSide(files, testsOf(tests.before));
  if (changed.length === 0 || all.length === 0) return [];

  const homes = new Map<TestResult, string | undefined>();
  for (const test of all) homes.set(test, test.file ?? files.changedFileOf(test));
  const owners = new Set(changed.map(ownerOfSnapshot));
  const withTests = new Set(all.filter(({ title }) => title).map((test) => homes.get(test)));
  // A helper, a fixture or a setting may steer any test.
  let isNarrow = [...owners].every((path) => withTests.has(path));
  for (const path of changed) isNarrow &&= !mayChangeHelpers(files, path);
  const wanted = all.filter(
    (test) => (!isNarrow || owners.has(homes.get(test) ?? '')) && !removedKeys.has(keyOf(test)),
  );
  if (wanted.length === 0) return [];

  log.line(
    `Running ${count(wanted.length, 'test')} as ${wanted.length > 1 ? 'they were' : 'it was'} before the story, on the new code`,
  );
  const trial = await runTrial(
    submission,
    swaps,
    commandsFor(tests.before, wanted),
    isNarrow ? selectionOf(tests.before, wanted) : undefined,
  );
  if ([...trial.values()].some(couldNotRun)) {
    log.line('That test run gave no result, so Ralph ignores it');
    return [];
  }
  const results = testsOf(trial);
  const failures = new Map(
    results.filter(isFailed).map((test) => [test.title ? keyOf(test) : unitOf(test), test.message]),
  );
  const removedFrom = new Set(removed.map((test) => files.changedFileOf(test)));
  const outdated: TestResult[] = [];
  for (const test of absentTests(wanted, results).gone) {
    const home = homes.get(test);
    const hasLoaded = results.some((each) => each.title && unitOf(each) === unitOf(test));
    // Its file named code that has moved or was to go, and the test itself passes unchanged.
    if (
      !hasLoaded &&
      home &&
      !files.hasChanged(test) &&
      (removedFrom.has(home) || (await followsMovedCode(files, home)))
    )
      continue;
    const output = [...trial.values()].find(({ exitCode }) => exitCode !== 0)?.output.slice(-500);
    outdated.push({ ...test, message: failures.get(keyOf(test)) ?? failures.get(unitOf(test)) ?? output });
  }
  if (outdated.length === 0) log.line(`✓ ${wanted.length > 1 ? 'They pass' : 'It passes'}`);
  return outdated;
}

/** What takes the tests back to before the story, and which of those paths can have changed an old test's result. */
async function oldTestSide(
  files: StoryFiles,
  tests: readonly TestResult[],
): Promise<{ swaps: Swaps; changed: string[] }> {
  const side = await files.testSide(tests);
  const swaps = new Map<string, string | undefined>();
  const changed: string[] = [];
  for (const { path, kind } of files.changes) {
    if (side.has(path)) swaps.set(path, undefined);
    else if (holdsBothSides(path) && kind !== 'deleted') {
      const now = files.after(path) ?? '';
      const mixed = withTestsOf(path, now, files.before(path) ?? '');
      if (mixed !== now) swaps.set(path, mixed);
    }
    const isPlainAddition =
      kind === 'added' && !isAmbient(path) && !isHelper(path) && !patchesCode(files.after(path));
    if (swaps.has(path) && !isPlainAddition) changed.push(path);
  }
  return { swaps, changed };
}

const IMPORTED_MODULE = /(?<=\b(?:from|import|require\(|mock\()\s*['"]?)[\w./@~-]+(?=['"]|\s+import\b)/g;

/** The file differs only in the modules that it names, and those are files that the story has moved. */
async function followsMovedCode(files: StoryFiles, path: string): Promise<boolean> {
  const [old = '', now = ''] = [files.before(path), files.after(path)];
  const [oldNames = [], names = []] = [old, now].map((text): string[] => text.match(IMPORTED_MODULE) ?? []);
  const side = await files.testSide([]);
  const isNamed = (name: string, kind: string): boolean =>
    files.changes.some(
      (change) =>
        change.kind === kind &&
        !side.has(change.path) &&
        name.split(/[./]/).includes(moduleName(change.path)),
    );
  return (
    bare(old.replace(IMPORTED_MODULE, '')) === bare(now.replace(IMPORTED_MODULE, '')) &&
    oldNames.some((name) => !names.includes(name)) &&
    oldNames.every(
      (name, index) =>
        name === names[index] || (isNamed(name, 'deleted') && isNamed(names[index] ?? '', 'added')),
    )
  );
}

/** Other files can use what a test file exports, and in Go whatever it declares. Adding lines changes none of that. */
function mayChangeHelpers(files: StoryFiles, path: string): boolean {
  const old = files.before(path) ?? '';
  if (patchesCode(files.after(path), old)) return true;
  const lines = new Set(files.after(path)?.split('\n'));
  const isShared =
    isCode(path) &&
    (/^(?:export|(?:module\.)?exports)\b/m.test(old) ||
      (path.endsWith('.go') && /^func (?!Test)/m.test(old)));
  return isShared && !old.split('\n').every((line) => lines.has(line));
}

const PATCHES =
  /\brequire\([^)]*\)\.\w+\s*=[^=]|require\.cache|sys\.(?:modules|path)|(?<![.\w])setattr\(|\)\.start\(\)|\.stub\(|Object\.(?:assign|defineProperty)\(|\bfunc (?:init|TestMain)\(/;

/** Mocha, pytest and Go run all files in one process, where a new line in one can replace the code that the others test. */
function patchesCode(text = '', before = ''): boolean {
  const imported = new Set(
    text.match(/^\s*(?:import|from)\b.*|^.*\brequire\(.*/gm)?.flatMap((line) => line.match(/\w+/g) ?? []),
  );
  const old = new Set(before.split('\n'));
  return text
    .split('\n')
    .some(
      (line) =>
        !old.has(line) &&
        (PATCHES.test(line) || imported.has(/(?:^|;)\s*(\w+)(?:\.\w+)+\s*=[^=]/.exec(line)?.[1] ?? '')),
    );
}

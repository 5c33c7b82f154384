/** The second question: do the tests, as they were before the story, pass on its code? */
import { count } from '../../../base/text';
import { chainOf, isCall, isFunction, isImport, moduleNamedBy, stringValue } from '../../../source/nodes';
import type { Node } from '../../../source/parse';
import { testsIn } from '../../../source/tests';
import { isFailed, keyOf, type TestResult, unitOf } from '../../../testRunners/results';
import type { StoryTests, Submission } from '../gates';
import { testsOf } from '../runCheck';
import type { StoryFiles } from '../storyFiles';
import { commandsFor, couldNotRun, runTrial, selectionOf, type Swaps } from './runTrial';
import { holdsBothSides, isAmbient, isHelper, moduleName, ownerOfSnapshot, withTestsOf } from './testSide';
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
  const trial = await runTrial(submission, swaps, commandsFor(tests.before, wanted), {
    selection: isNarrow ? selectionOf(tests.before, wanted) : undefined,
  });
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
    // A runner that stops at the first failure has not tried the rest.
    if (!hasLoaded && !failures.has(unitOf(test)) && wanted.some((each) => failures.has(keyOf(each))))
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
      kind === 'added' && !isAmbient(path) && !isHelper(path) && !patchesCode(files, path);
    if (swaps.has(path) && !isPlainAddition) changed.push(path);
  }
  return { swaps, changed };
}

/** The modules that a file imports or mocks, and the rest of its code. */
function splitImports(root: Node | undefined): { names: string[]; rest: string } {
  const nodes = root?.all() ?? [];
  const modules = nodes.flatMap((node) => moduleNamedBy(node) ?? []);
  const isInModule = (node: Node): boolean =>
    modules.some(({ start, end }) => node.start >= start && node.end <= end);
  return {
    names: modules.map(stringValue),
    rest: nodes.flatMap((node) => (node.children.length > 0 || isInModule(node) ? [] : node.bare)).join(''),
  };
}

/** The file differs only in the modules that it names, and those are files that the story has moved. */
async function followsMovedCode(files: StoryFiles, path: string): Promise<boolean> {
  const [old, now] = [splitImports(files.syntax('before', path)), splitImports(files.syntax('after', path))];
  const [oldNames, names] = [old.names, now.names];
  const side = await files.testSide([]);
  const isNamed = (name: string, kind: string): boolean =>
    files.changes.some(
      (change) =>
        change.kind === kind &&
        !side.has(change.path) &&
        name.split(/[./]/).includes(moduleName(change.path)),
    );
  return (
    old.rest === now.rest &&
    oldNames.some((name) => !names.includes(name)) &&
    oldNames.every(
      (name, index) =>
        name === names[index] || (isNamed(name, 'deleted') && isNamed(names[index] ?? '', 'added')),
    )
  );
}

/** Other files can use what a test file exports, and in Go whatever it declares. Adding lines changes none of that. */
function mayChangeHelpers(files: StoryFiles, path: string): boolean {
  if (patchesCode(files, path)) return true;
  const root = files.syntax('before', path);
  const tests = testsIn(root).flatMap(({ nodes }) => nodes);
  const isShared = (node: Node): boolean =>
    root?.file.language === 'go'
      ? isFunction(node) && !tests.includes(node)
      : /^(?:export|(?:module\.)?exports)\b/.test(node.text);
  const lines = new Set(files.after(path)?.split('\n'));
  return !!root?.named.some(isShared) && !root.file.text.split('\n').every((line) => lines.has(line));
}

const PATCHES =
  /^(?:require\.cache|sys\.(?:modules|path)|setattr$|Object\.(?:assign|defineProperty)$|(?:\w+\.)*patch(?:\.object)?\.start$|\w+\.stub\b|init$|TestMain$)/;

/** Mocha, pytest and Go run all files in one process, where a new line in one can replace the code that the others test. */
function patchesCode(files: StoryFiles, path: string): boolean {
  const patchesIn = (root: Node | undefined): string[] => {
    const nodes = root?.all() ?? [];
    const imported = new Set([
      'require',
      ...nodes.filter(isImport).flatMap(({ identifiers }) => identifiers),
    ]);
    return nodes
      .filter((node) => {
        const target = chainOf(
          node.type.startsWith('assignment')
            ? node.get('left')
            : isCall(node)
              ? node
              : isFunction(node)
                ? node.get('name')
                : undefined,
        );
        return (
          PATCHES.test(target.join('.')) ||
          (node.type.startsWith('assignment') && target.length > 1 && imported.has(target[0] ?? ''))
        );
      })
      .map(({ bare }) => bare);
  };
  const old = patchesIn(files.syntax('before', path));
  return patchesIn(files.syntax('after', path)).some((patch) => !old.includes(patch));
}

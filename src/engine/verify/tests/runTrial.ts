/** Runs tests on a mix of the candidate and the files from before the story. */
import { filesUnder, statOf } from '../../../git/workingFiles';
import { keyOf, type TestResult } from '../../../testRunners/results';
import type { Selection } from '../../../testRunners/runner';
import type { StoryCheckout } from '../../checkout/storyCheckout';
import { type Swaps, withSwappedFiles } from '../../checkout/trial';
import type { Submission } from '../gates';
import { type CheckOutput, NO_LOG, runCounted, type Suite, testsOf } from '../runCheck';

// Tests may need what such a check writes.
const BUILDS = /\b(?:build|compile)\b/;
const BUILD_OUTPUT = /(?:^|\/)(?:dist|build|lib|out|bin)\/$/;
const MOST_BUILT = 2000;

/** The checks that have run these tests, and the builds before them. */
export function commandsFor(suite: Suite, tests: readonly TestResult[]): string[] {
  const keys = new Set(tests.map(keyOf));
  return [...suite]
    .filter(([, check]) => check.tests.some((test) => keys.has(keyOf(test))))
    .map(([command]) => command);
}

export function selectionOf(suite: Suite, tests: readonly TestResult[]): Selection {
  const wanted = new Set(tests.map(({ file }) => file));
  const others = testsOf(suite).flatMap(({ file, title }) =>
    file === undefined || !title || wanted.has(file) ? [] : file,
  );
  return { tests, otherFiles: [...new Set(others)] };
}

export async function runTrial(
  { session, checkout, candidate, checks, story, tests }: Submission,
  swaps: Swaps,
  commands: readonly string[],
  selection?: Selection,
): Promise<Suite> {
  // A cache would take the result of a few tests for that of all.
  const only = commands.some((command) => tests?.selective.has(command)) ? undefined : selection;
  const all = checks.commands(checkout, story);
  const last = Math.max(...commands.map((command) => all.indexOf(command)));
  const steps = all.filter(
    (command, index) => commands.includes(command) || (index < last && BUILDS.test(command)),
  );
  const run = async (list: readonly string[]): Promise<Map<string, CheckOutput>> => {
    const suite = new Map<string, CheckOutput>();
    // Nothing that Python compiles from the other files may outlast them.
    const options = { only, env: { PYTHONDONTWRITEBYTECODE: '1' } };
    for (const command of list)
      suite.set(command, await runCounted(session, checkout, NO_LOG, command, options));
    return suite;
  };
  const started = Date.now();
  const suite = await withSwappedFiles(checkout, candidate, swaps, () => run(steps));
  // The user must not be left with a build of the old code.
  const builds = steps.filter((command) => !commands.includes(command));
  if (hasBuiltSince(checkout, started)) await run(builds.length > 0 ? builds : steps);
  return new Map([...suite].filter(([command]) => commands.includes(command)));
}

function hasBuiltSince({ root, snapshot }: StoryCheckout, time: number): boolean {
  const isNew = (path: string): boolean => Number(statOf(root, path)?.mtimeMs ?? 0) >= time;
  return snapshot.ignored
    .filter((path) => BUILD_OUTPUT.test(path))
    .some(
      (folder) => isNew(folder) || (filesUnder(root, folder, () => true, MOST_BUILT)?.some(isNew) ?? true),
    );
}

/** It says nothing about the tests: it could not start, took too long, or ran none without a complaint. */
export function couldNotRun({ exitCode, tests, isCutShort, blamesCounting }: CheckOutput): boolean {
  if (exitCode === undefined || exitCode === 126 || exitCode === 127) return true;
  return tests.length === 0 && (blamesCounting === true || (exitCode === 0 && !isCutShort));
}

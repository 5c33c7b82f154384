/** Runs tests on a mix of the candidate and the files from before the story. */
import { commitTree } from '../../../git/history';
import { editTree, storeFile } from '../../../git/trees';
import { keyOf, type TestResult } from '../../../testRunners/results';
import type { Selection } from '../../../testRunners/runner';
import type { Candidate } from '../../landing/candidate';
import { NO_LOG } from '../../store/transcript';
import type { Submission } from '../gates';
import { type CheckOutput, hasFailed, runCounted, type Suite, testsOf } from '../runCheck';

// Tests may need what such a check writes.
const BUILDS = /\b(?:build|compile)\b/;

/** Paths that the story has changed, each with a text for it. Without one, it is as it was before the story. */
export type Swaps = ReadonlyMap<string, string | undefined>;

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

/** The checks that come before these, and whose output their tests may need. */
export function buildsBefore({ place, checks, story }: Submission, commands: readonly string[]): string[] {
  const all = checks.commands(place.worktree, story);
  const last = Math.max(...commands.map((command) => all.indexOf(command)));
  return all.filter((command, index) => !commands.includes(command) && index < last && BUILDS.test(command));
}

export async function runTrial(
  submission: Submission,
  swaps: Swaps,
  commands: readonly string[],
  {
    selection,
    timeoutSeconds,
    skipsBuilds,
  }: { selection?: Selection; timeoutSeconds?: number; skipsBuilds?: boolean } = {},
): Promise<Suite> {
  const { session, place, candidate, checks, story, tests } = submission;
  // A cache would take the result of a few tests for that of all.
  const only = commands.some((command) => tests?.selective.has(command)) ? undefined : selection;
  const builds = skipsBuilds ? [] : buildsBefore(submission, commands);
  const steps = checks
    .commands(place.worktree, story)
    .filter((command) => commands.includes(command) || builds.includes(command));
  await place.checkOut(await trialCommit(session.project.root, candidate, swaps));
  const suite = new Map<string, CheckOutput>();
  for (const command of steps) {
    const output = await session.crowd.run(
      () => runCounted(session, place.worktree, NO_LOG, command, { only, timeoutSeconds }),
      // For a gutted line a failure is the expected result, and is not worth a second run.
      (result) => timeoutSeconds === undefined && hasFailed(result),
    );
    if (commands.includes(command)) suite.set(command, output);
  }
  return suite;
}

async function trialCommit(
  root: string,
  { tree, parent, changes }: Candidate,
  swaps: Swaps,
): Promise<string> {
  const edits = changes
    .filter(({ path }) => swaps.has(path))
    .map(async ({ path, before }) => {
      const text = swaps.get(path);
      return text ? storeFile(root, path, Buffer.from(text)) : before;
    });
  return commitTree(root, await editTree(root, tree, await Promise.all(edits)), [parent], 'A trial');
}

/** It says nothing about the tests: it could not start, took too long, or ran none without a complaint. */
export function couldNotRun({ exitCode, tests, isCutShort, blamesCounting }: CheckOutput): boolean {
  if (exitCode === undefined || exitCode === 126 || exitCode === 127) return true;
  return tests.length === 0 && (blamesCounting === true || (exitCode === 0 && !isCutShort));
}

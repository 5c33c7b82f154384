/** The checks run on the candidate as a fresh clone would have it. */
import { join, posix } from 'node:path';
import { listed } from '../../base/text';
import type { Change } from '../../git/status';
import { scriptsIn } from '../../workspace/checks';
import { readText } from '../../workspace/files';
import { isLockfile } from '../../workspace/lockfiles';
import type { Candidate } from '../landing/candidate';
import { isWorthKeeping } from '../landing/keep';
import type { Failure } from '../protocol/values';
import { isManaged } from '../session/managedPaths';
import { NO_LOG } from '../store/transcript';
import { measure } from '../worktrees/mirror';
import type { SetUpFailure } from '../worktrees/worktree';
import type { CheckRun } from './checks';
import type { Builder, Gate, StoryTests, Submission } from './gates';
import { scriptTexts, type Suite } from './runCheck';
import { runTrial } from './tests/runTrial';
import { isSelective } from './tests/selective';
import { isManifest } from './tests/testSide';
import { hasProblem } from '../../base/errors';

// These compare the files with HEAD, so for them the story has to look uncommitted.
const ONLY_UNCOMMITTED = /--(?:changed|onlyChanged|picked|uncommitted)\b|\bjest -o\b/;

export const checksPass: Gate = async (submission) => {
  const { session, place, story, candidate, builder, checks, log } = submission;
  if (builder?.checks.length === 0) return {};
  const before = await checks.history.before(
    session.project.root,
    submission.paths,
    candidate.parent,
    checks.commands(place.worktree, story),
    (commands) => {
      log.line("Running the tests without the story's changes, to see which passed before it");
      return runTrial(submission, new Map(candidate.changes.map(({ path }) => [path, undefined])), commands);
    },
  );
  const options = { story, old: { suite: before, hasChanged: submission.files.hasChanged } };
  const check = async (setsUpAfresh: boolean): Promise<CheckRun> => {
    const setUp = await place.checkOut(candidate.commit, { log, setsUpAfresh });
    if (setUp && isItsDoing(setUp, candidate))
      return { results: [], suite: new Map(), failure: setUpFailure(setUp) };
    if (
      scriptTexts(place.worktree, checks.commands(place.worktree, story)).some((text) =>
        ONLY_UNCOMMITTED.test(text),
      )
    )
      await place.checkOut(candidate.commit, { head: candidate.parent });
    return checks.run(session, place.worktree, log, options);
  };

  let run = await check(false);
  const ignored =
    run.failure && builder && builder.worktree !== place.worktree ? await ignoredFilesOf(builder) : [];
  if (ignored.length > 0) builder?.worktree.forgetContents();
  if (
    builder &&
    ignored.length > 0 &&
    !(await checks.run(session, builder.worktree, NO_LOG, options)).failure
  ) {
    log.line(
      "The checks pass among the agent's own files. Setting up afresh, since generated code may be stale",
    );
    run = await check(true);
    const reason = `The checks pass only with ${listed(ignored)}, which git would not record. A fresh clone would fail them.`;
    if (run.failure)
      return {
        evidence: { checks: run.results },
        objection: { is: 'failed', failure: { ...run.failure, reason }, isReviewable: true },
      };
  }
  const { results, failure, suite } = run;
  // Once the sandbox allows what it has refused, an approval lands the work.
  if (failure)
    return {
      evidence: { checks: results },
      objection: { is: 'failed', failure, isReviewable: hasProblem(failure, 'sandbox-refused') },
    };
  return {
    evidence: { checks: results },
    tests: storyTests(submission, before, suite),
    rewritten: await rewrittenTree(submission),
  };
};

function isItsDoing({ source }: SetUpFailure, { changes }: Candidate): boolean {
  return source === 'config' || (source === 'lockfile' && changes.some(({ path }) => isManifest(path)));
}

function setUpFailure({ command, output }: SetUpFailure): Failure {
  return { reason: `"${command}" fails in a fresh clone.`, detail: output };
}

/** Those that the agent has written, also among its packages and its copies of the user's files. */
async function ignoredFilesOf({ worktree, leftOut, started }: Builder): Promise<string[]> {
  const isCache =
    /(?:^|\/)(?:[._][\w.-]*cache\w*|\.vite(?:-temp)?|\.vitest|\.tmp|coverage|target|build)(?:\/|$)/;
  const written = leftOut.filter((path) => isWorthKeeping(path) || !isCache.test(path));
  for (const path of worktree.localPaths.filter((each) => !isCache.test(each)))
    if (
      (
        await measure(
          join(worktree.root, path),
          /\/(?:__pycache__|node_modules\/\.(?:cache|vite[\w-]*|tmp))$/,
        )
      ).newestMs >= started
    )
      written.push(path);
  return written.sort((a, b) => Number(isWorthKeeping(b)) - Number(isWorthKeeping(a)));
}

/** A formatter's changes and a new lockfile belong in the commit. Any other new file is only the checks' output. */
async function rewrittenTree({
  place,
  paths,
  candidate,
  checks,
  story,
}: Submission): Promise<string | undefined> {
  if (checks.commands(place.worktree, story).length === 0) return undefined;
  const isOutput = ({ path, kind }: Change): boolean =>
    isManaged(paths, path) || (kind === 'added' && !isLockfile(path));
  const { tree } = await place.worktree.readWork(candidate.commit, isOutput);
  return tree === candidate.tree ? undefined : tree;
}

function storyTests({ checks, files, paths, place }: Submission, before: Suite, now: Suite): StoryTests {
  const manifest = posix.join(paths.folder, 'package.json');
  // The scripts from before the story count, which an agent cannot have changed.
  const scripts = scriptsIn(
    files.has(manifest) ? files.before(manifest) : readText(join(place.worktree.root, manifest)),
  );
  const counted = [...now].filter(
    ([command, { tests }]) => checks.history.counted.has(command) || tests.length > 0,
  );
  return {
    before,
    now,
    selective: new Set(
      counted.flatMap(([command, check]) => (isSelective(scripts, command, check) ? command : [])),
    ),
  };
}

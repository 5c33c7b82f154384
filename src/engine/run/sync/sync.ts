import { resolve } from 'node:path';
import { hasProblem, RalphError } from '../../../base/errors';
import { count } from '../../../base/text';
import { currentBranch } from '../../../git/branches';
import { headOf } from '../../../git/history';
import { countTicked } from '../../../prd/model';
import { finishedBranch } from '../../branches/base';
import { TargetBranch } from '../../landing/targetBranch';
import { RunEnd, type RunEnding } from '../../protocol/outcome';
import { draftPullRequest, openPullRequest } from '../../pullRequest/open';
import { notice, noticeOnce } from '../../store/journal';
import { inStep } from '../../store/step';
import { limitReached } from '../budget';
import type { PrdRun, Run } from '../context';
import { announcePrd } from '../openPrd';
import { mergeIn } from './mergeIn';
import { type Look, lookAtHost, syncRound } from './round';

/** Keeps a PRD's branch and its pull request up to date, once or until the pull request is merged or closed. */
const POLL_MS = { first: 5000, longest: 120_000 };
/** A single sync waits this often for a rate limit to pass. */
const RETRIES = 2;

export async function syncPrd(prdRun: PrdRun<Run>): Promise<RunEnding> {
  const { run, name, target } = prdRun;
  const { root } = run.project;
  if (
    !(target instanceof TargetBranch) ||
    target.branch === undefined ||
    (!run.journal.state.prds.get(name)?.done && countTicked(await prdRun.prdFiles.readPrd(target)) === 0)
  )
    throw new RunEnd('not-started', `Ralph has no branch with a story of ${name} here. Run it first.`);
  await announcePrd(prdRun);
  if (run.request.sync !== 'merge-only') return follow(prdRun, run.request.sync === 'follow');
  await mergeIn(prdRun, { name: (await currentBranch(root)) ?? 'HEAD', commit: await headOf(root) });
  return { outcome: 'complete', message: 'The conflict is resolved.' };
}

/** After the stories. A PRD that is not finished gets a draft, which is not followed. */
export async function publishPrd(prdRun: PrdRun, built: RunEnding): Promise<RunEnding> {
  const { run, name, prdFiles, target } = prdRun;
  const file = { path: resolve(run.project.root, name), prd: await prdFiles.readPrd(target) };
  if (countTicked(file.prd) === 0) return built;
  const isComplete = built.outcome === 'complete';
  const draft = await draftPullRequest(run, file, { isDraft: !isComplete || undefined });
  if (draft.madeFrom)
    return {
      outcome: 'unfinished',
      message: `${built.message} The work is on ${draft.madeFrom}, which others share, so Ralph has not pushed it. "ralph pr" offers a branch for it.`,
    };
  if (!(target.branch && (await finishedBranch(run, target.branch))))
    notice(run, `The pull request is open: ${await openPullRequest(run, file, draft, run.signal)}`);
  if (!isComplete) return built;
  const ending = await follow(prdRun, true);
  return {
    ...ending,
    message: `${built.message} ${ending.message}`,
    isAllDone: built.isAllDone && ending.outcome === 'complete',
  };
}

async function follow(prdRun: PrdRun<Run>, repeats: boolean): Promise<RunEnding> {
  const { run, name, target } = prdRun;
  // Anything that could call for another round.
  const stateOf = async ({ pushed, base, pull, open }: Look): Promise<string> =>
    JSON.stringify([
      await target.tip(),
      pushed,
      base,
      pull?.state,
      pull?.mergeStateStatus === 'BEHIND',
      open,
    ]);
  let look = await patiently(prdRun, repeats, () => lookAtHost(prdRun));
  for (let number = 1; ; number++) {
    const round = await patiently(prdRun, repeats, async (isRepeat) =>
      syncRound(prdRun, isRepeat ? await lookAtHost(prdRun) : look, `${run.id}.${number}`),
    );
    if (round.isOver) return round;
    const seen = await stateOf(look);
    look = await patiently(prdRun, repeats, () => lookAtHost(prdRun));
    if (!repeats) return round;
    if ((await stateOf(look)) !== seen) {
      notice(run, round.message);
      continue;
    }
    await inStep(run, name, `Following ${look.pull ? `#${look.pull.number}` : look.branch}`, async () => {
      for (
        let pause = POLL_MS.first;
        (await stateOf(look)) === seen;
        pause = Math.min(pause * 1.5, POLL_MS.longest)
      ) {
        await rest(run, pause);
        look = await patiently(prdRun, true, () => lookAtHost(prdRun));
      }
    });
  }
}

async function rest(run: Run, pause: number): Promise<void> {
  const { maxMinutes = Infinity } = run.settings;
  const left = Date.parse(run.journal.state.run?.start.time ?? '') + maxMinutes * 60_000 - Date.now();
  await run.control.idle(Math.min(pause, left));
  if (left <= pause) throw limitReached(count(maxMinutes, 'minute'));
}

/** Waits out a rate limit, and while it follows also a host that does not answer. */
async function patiently<T>(
  { run }: PrdRun<Run>,
  repeats: boolean,
  work: (isRepeat: boolean) => Promise<T>,
): Promise<T> {
  for (let tries = 0; ; tries++) {
    try {
      return await work(tries > 0);
    } catch (error) {
      if (!(error instanceof RalphError)) throw error;
      const isPassing = hasProblem(error, 'rate-limit') || (repeats && hasProblem(error, 'remote-failed'));
      if (!isPassing || (!repeats && tries === RETRIES))
        throw new RunEnd(isPassing ? 'unfinished' : 'failed', error.message, ...error.problems);
      noticeOnce(
        run,
        `${error.message.replace(/ Try again later\.|,? then try again/, '')} Ralph waits, and tries again.`,
      );
      await rest(run, Math.min(POLL_MS.first * 4 ** tries, 10 * POLL_MS.longest));
    }
  }
}

/** Cleans up what a run that was killed has left: processes, ticks without commits, commits without records. */
import { rmSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { unlessMissing } from '../../../base/errors';
import { changesSince, resetIndex } from '../../../git/snapshot';
import { findAgain } from '../../../prd/ids';
import { withoutTicks } from '../../../prd/write';
import { quietSince } from '../../../process/heartbeat';
import { endLeftovers } from '../../../process/supervisor';
import { tempPathOf, writeText } from '../../../workspace/files';
import { prdFrom } from '../../../workspace/prdFile';
import { clearStaleIndexLock } from '../../checkout/indexLock';
import { completeLanding, landedCommit } from '../../checkout/landedCommit';
import { absorbUserEdits } from '../../checkout/reconcile';
import { restoreManagedFiles } from '../../checkout/restoreManagedFiles';
import { StoryCheckout } from '../../checkout/storyCheckout';
import { temporarySlot } from '../../checkout/temporaryChanges';
import { undoAgentCommits } from '../../checkout/undoAgentCommits';
import { IN_PLACE_SLOT } from '../../isolation/inPlace';
import { leaveStoryBranch } from '../../isolation/onBranch';
import { recoverAndRemoveWorktrees } from '../../isolation/worktrees/recover';
import type { LandingEvent } from '../../protocol/events';
import { heartbeatPath, type Journal, notice, type ProjectContext } from '../../store/journal';
import { removeOmpState } from '../ompState';

/** For callers that need the PRDs in order before they can name one. Returns what there is to tell. */
export async function recoverIfCrashed({ journal }: ProjectContext): Promise<string[]> {
  const { run } = journal.state;
  if (!run || run.end || journal.lockOwner) return [];
  const told = run.notices.length;
  await journal.withLock('operation', () => recoverFromCrash(journal));
  return run.notices.slice(told);
}

/** The caller holds the lock. Each step may be cut short by another crash, and done again. */
export async function recoverFromCrash(journal: Journal): Promise<void> {
  const { checkout } = journal;
  const { run } = journal.state;
  // A merge that was killed leaves worktrees, but no run.
  if (!run || run.end) return recoverAndRemoveWorktrees(checkout, journal);
  const quiet = (await endLeftovers(run.start.run)) ? Infinity : quietSince(heartbeatPath(journal));
  await clearStaleIndexLock({ journal }, checkout);

  const temporary = StoryCheckout.load(journal, temporarySlot(IN_PLACE_SLOT), checkout);
  if (temporary && (await undoAgentChanges(temporary, quiet))) {
    const changes = (await temporary.work()).filter(({ path }) => !isNewer(temporary, path, quiet));
    const kept = await temporary.setAside('backup', changes);
    if (kept) notice(temporary, `What was written while Ralph checked the project is kept at ${kept.ref}.`);
  }
  temporary?.discard();

  const storyCheckout = StoryCheckout.load(journal, IN_PLACE_SLOT, checkout);
  if (storyCheckout) await recoverStory(storyCheckout, run.start.run, quiet);
  await recoverAndRemoveWorktrees(checkout, journal);
  for (const { ref, state } of journal.state.stories.all()) {
    if (state === 'running') journal.append({ type: 'storyInterrupted', ...ref });
  }
  for (const prd of run.start.prds) removeOmpState(checkout.root, prd);
  journal.append({ type: 'runEnded', outcome: 'failed', message: 'The last run broke off.' });
}

async function recoverStory(storyCheckout: StoryCheckout, crashedRun: string, quiet: number): Promise<void> {
  const { phase, record, managed, root } = storyCheckout;
  for (const path of managed.guarded()) rmSync(tempPathOf(resolve(root, path)), { force: true });
  await leaveStoryBranch(storyCheckout);
  // It was recovered after an earlier crash, and has waited since.
  if (record.run !== crashedRun) return storyCheckout.save();
  switch (phase.name) {
    case 'suspended':
      return storyCheckout.save();
    case 'committing':
      return (await finishCommit(storyCheckout, phase.event))
        ? undefined
        : keepUnfinishedWork(storyCheckout, quiet);
    case 'idle':
    case 'agent-running':
    case 'rebasing':
      return keepUnfinishedWork(storyCheckout, quiet);
  }
}

/** False if the crash came before the commit. */
async function finishCommit(storyCheckout: StoryCheckout, event: LandingEvent): Promise<boolean> {
  const { journal, root, snapshot, paths } = storyCheckout;
  const commit = await landedCommit(storyCheckout, 'HEAD');
  if (commit) {
    await resetIndex(
      root,
      snapshot.uncommitted.filter((path) => path !== paths.prd && path !== paths.progress),
    );
    await completeLanding(storyCheckout, event, commit);
    return true;
  }
  // Without commits, only the journal can say that the story landed.
  const isRecorded = ['done', 'needs-review'].includes(journal.state.recordOf(event)?.state ?? '');
  if (isRecorded) storyCheckout.discard();
  return isRecorded;
}

/** The work stays in the files, and the next run offers to resume it. */
async function keepUnfinishedWork(storyCheckout: StoryCheckout, quiet: number): Promise<void> {
  await undoAgentChanges(storyCheckout, quiet);
  // The agent may have been on yet another branch until now.
  await leaveStoryBranch(storyCheckout);
  await absorbUserEdits(storyCheckout);
  storyCheckout.save();
}

/** Undoes what the agent did to history and to Ralph's files. False if the user has moved the checkout since. */
async function undoAgentChanges(storyCheckout: StoryCheckout, quiet: number): Promise<boolean> {
  if (
    (await undoAgentCommits(
      storyCheckout,
      await changesSince(storyCheckout.root, storyCheckout.snapshot),
    )) === 'left'
  )
    return false;
  for (const path of storyCheckout.managed.changed().filter((each) => isNewer(storyCheckout, each, quiet))) {
    if (path === storyCheckout.paths.prd) untickUnverified(storyCheckout);
    storyCheckout.managed.accept(path, storyCheckout.managed.current(path));
  }

  restoreManagedFiles(storyCheckout);
  storyCheckout.save();
  return true;
}

function isNewer({ root }: StoryCheckout, path: string, time: number): boolean {
  return (unlessMissing(() => statSync(resolve(root, path)))?.mtimeMs ?? 0) > time;
}

/** The user has edited the PRD since the crash. Their text stays, but a tick in it may be the agent's. */
function untickUnverified(storyCheckout: StoryCheckout): void {
  const { managed, paths, root } = storyCheckout;
  const before = prdFrom(paths.prd, managed.expected(paths.prd) ?? '');
  const now = prdFrom(paths.prd, managed.current(paths.prd) ?? '');
  const ticked = now.stories.filter((story) => story.done && findAgain(story, before)?.done === false);
  if (ticked.length === 0) return;
  writeText(resolve(root, paths.prd), withoutTicks(now, ticked));
  notice(
    storyCheckout,
    `Ralph had not verified ${ticked.map(({ id }) => id).join(', ')}, and has taken the tick back.`,
  );
}

/** Puts right what a run that was killed has left: processes, ticks without commits, commits without records. */
import { rmSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { unlessMissing } from '../../../base/errors';
import { type Checkout, checkoutAt } from '../../../git/checkout';
import { changesSince, resetIndex } from '../../../git/snapshot';
import { findAgain } from '../../../prd/ids';
import { withoutTicks } from '../../../prd/write';
import { quietSince } from '../../../process/heartbeat';
import { endLeftovers } from '../../../process/supervisor';
import { draftPathOf, writeText } from '../../../workspace/files';
import { prdFrom } from '../../../workspace/prdFile';
import type { Project } from '../../../workspace/project';
import { clearStaleIndexLock } from '../../checkout/indexLock';
import { completeLanding, landedCommit } from '../../checkout/landedCommit';
import { leaveToPerson } from '../../checkout/reconcile';
import { reclaimFiles } from '../../checkout/restoreManagedFiles';
import { Bench } from '../../checkout/storyCheckout';
import { borrowedSlot } from '../../checkout/temporaryChanges';
import { reclaimHistory } from '../../checkout/undoAgentCommits';
import { IN_PLACE_SLOT } from '../../isolation/inPlace';
import { leaveStoryBranch } from '../../isolation/onBranch';
import { salvageWorktrees } from '../../isolation/worktrees/recover';
import { heartbeatPath, Journal, notice, stateDirOf } from '../../store/journal';
import { lockOwner, withLock } from '../../store/lock';
import { removeOmpState } from '../ompState';

/** For callers that need the PRDs in order before they can name one. Returns what there is to tell. */
export async function repairIfBroken(project: Project): Promise<string[]> {
  const checkout = checkoutAt(project.root);
  const journal = checkout && new Journal(stateDirOf(checkout));
  const run = journal?.state.run;
  if (!checkout || !journal || !run || run.end || lockOwner(journal.dir) !== undefined) return [];
  const told = run.notices.length;
  await withLock(journal.dir, () => repairAfterCrash(checkout, journal));
  return run.notices.slice(told);
}

/** The caller holds the lock. Each step may be cut short by another crash, and done again. */
export async function repairAfterCrash(checkout: Checkout, journal: Journal): Promise<void> {
  journal.sync();
  journal.assertWritable();
  const { run } = journal.state;
  // A merge that was killed leaves worktrees, but no run.
  if (!run || run.end) return salvageWorktrees(checkout, journal);
  const quiet = (await endLeftovers(run.start.run)) ? Infinity : quietSince(heartbeatPath(journal));
  await clearStaleIndexLock({ journal }, checkout);

  const borrowed = Bench.load(journal, borrowedSlot(IN_PLACE_SLOT), checkout);
  if (borrowed && (await takeBack(borrowed, quiet))) {
    const changes = (await borrowed.work()).filter(({ path }) => !isNewer(borrowed, path, quiet));
    const kept = await borrowed.setAside('backup', changes);
    if (kept) notice(borrowed, `What was written while Ralph checked the project is kept at ${kept.ref}.`);
  }
  borrowed?.discard();

  const bench = Bench.load(journal, IN_PLACE_SLOT, checkout);
  if (bench?.record.run === run.start.run && !bench.record.leftAs) await repairStory(bench, quiet);
  else if (bench?.record.target) await leaveStoryBranch(bench).then(() => bench.save());
  await salvageWorktrees(checkout, journal);
  for (const { ref, state } of journal.state.stories.values()) {
    if (state === 'running') journal.append({ type: 'storyInterrupted', ...ref });
  }
  for (const prd of run.start.prds) removeOmpState(checkout.root, prd);
  journal.append({ type: 'runEnded', outcome: 'failed', message: 'The last run broke off.' });
}

async function repairStory(bench: Bench, quiet: number): Promise<void> {
  const { journal, record, root, snapshot } = bench;
  for (const path of bench.own.guarded()) rmSync(draftPathOf(resolve(root, path)), { force: true });
  await leaveStoryBranch(bench);
  const commit = await landedCommit(bench, 'HEAD');
  // Without commits, only the journal can say that the story landed.
  const isRecorded =
    record.landing && ['done', 'needs-review'].includes(journal.state.recordOf(record.ref)?.state ?? '');
  if (commit)
    await resetIndex(
      root,
      snapshot.uncommitted.filter((path) => path !== record.paths.prd && path !== record.paths.progress),
    );
  if (commit ?? isRecorded) return completeLanding(bench, commit);
  await takeBack(bench, quiet);
  // The agent may have been on yet another branch until now.
  await leaveStoryBranch(bench);
  await leaveToPerson(bench);
  bench.save();
}

/** Undoes what the agent did to history and to Ralph's files. False if a person has moved the checkout since. */
async function takeBack(bench: Bench, quiet: number): Promise<boolean> {
  if ((await reclaimHistory(bench, await changesSince(bench.root, bench.snapshot))) === 'left') return false;
  for (const path of bench.own.changed().filter((each) => isNewer(bench, each, quiet))) {
    if (path === bench.paths.prd) untickUnverified(bench);
    bench.own.accept(path, bench.own.current(path));
  }

  reclaimFiles(bench);
  bench.save();
  return true;
}

function isNewer({ root }: Bench, path: string, time: number): boolean {
  return (unlessMissing(() => statSync(resolve(root, path)))?.mtimeMs ?? 0) > time;
}

/** The person has edited the PRD since the crash. Their text stays, but a tick in it may be the agent's. */
function untickUnverified(bench: Bench): void {
  const { own, paths, root } = bench;
  const before = prdFrom(paths.prd, own.expected(paths.prd) ?? '');
  const now = prdFrom(paths.prd, own.current(paths.prd) ?? '');
  const ticked = now.stories.filter((story) => story.done && findAgain(story, before)?.done === false);
  if (ticked.length === 0) return;
  writeText(resolve(root, paths.prd), withoutTicks(now, ticked));
  notice(
    bench,
    `Ralph had not verified ${ticked.map(({ id }) => id).join(', ')}, and has taken the tick back.`,
  );
}

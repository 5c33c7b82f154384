/** Finishes or undoes whatever was cut short: by a crash, a full disk, or a git that had to be killed. */
import { rmSync } from 'node:fs';
import { resolve } from 'node:path';
import { withStoppableGit } from '../../../git/git';
import { unstage } from '../../../git/ownIndex';
import { statOf } from '../../../git/workingFiles';
import { quietSince } from '../../../process/heartbeat';
import { endLeftovers } from '../../../process/supervisor';
import { tempPathOf } from '../../../workspace/files';
import { GitSetupGuard } from '../../checkout/gitSetup';
import { clearStaleLocks } from '../../checkout/indexLock';
import { undoTemporary } from '../../checkout/keep';
import { finishCommit } from '../../checkout/landedCommit';
import { restoreManagedFiles } from '../../checkout/restoreManagedFiles';
import { StoryCheckout } from '../../checkout/storyCheckout';
import { takeBackTicks } from '../../checkout/ticks';
import { endTrial } from '../../checkout/trial';
import { undoAgentCommits } from '../../checkout/undoAgentCommits';
import { readWork } from '../../checkout/work';
import { deleteSpentWorkRefs } from '../../checkout/workRefs';
import { recoverMove } from '../../isolation/moveCheckout';
import { leaveStoryBranch } from '../../isolation/onBranch';
import { knownWorktrees } from '../../isolation/worktrees/pool';
import { recoverAndRemoveWorktrees } from '../../isolation/worktrees/recover';
import { heartbeatPath, type ProjectContext } from '../../store/journal';
import { endSession, unfinishedSession } from '../../store/session';
import { IN_PLACE_SLOT, openSlots, temporarySlot } from '../../store/slots';
import { removeOmpState } from '../ompState';
import { replaceDamaged, replaceDamagedCopies } from './damaged';

/** For callers that need the PRDs in order before they can name one. Returns what there is to tell. */
export async function recoverIfCrashed(context: ProjectContext, signal: AbortSignal): Promise<string[]> {
  const { journal } = context;
  if (!journal.isInRepository || journal.lockOwner) return [];
  if (openSlots(journal).length === 0 && (!journal.state.run || journal.state.run.end)) return [];
  const told: string[] = [];
  const unlisten = journal.listen((event) => event.type === 'notice' && told.push(event.message));
  await journal
    .withLock('operation', () => withStoppableGit({ signal }, () => recoverFromCrash(context)))
    .finally(unlisten);
  return told;
}

/** The caller holds the lock. Each step may be cut short by another crash, and done again. */
export async function recoverFromCrash(context: ProjectContext): Promise<void> {
  const { journal } = context;
  const { run } = journal.state;
  const crashed = run && !run.end ? run : undefined;
  const sessionId = unfinishedSession(journal) ?? crashed?.start.run;
  const quiet = sessionId && (await endLeftovers(sessionId)) ? Infinity : quietSince(heartbeatPath(journal));
  await GitSetupGuard.of(journal).recover(sessionId ?? run?.start.run ?? 'recovery', quiet);
  if (sessionId) await clearStaleLocks(journal);
  await recoverMove(journal);

  const worktrees = knownWorktrees(journal).flatMap(({ name }) => [name, temporarySlot(name)]);
  for (const slot of openSlots(journal).filter((each) => !worktrees.includes(each))) {
    const checkout = (await StoryCheckout.load(journal, slot)) ?? (await replaceDamaged(context, slot));
    if (checkout) await recoverCheckout(checkout, quiet);
  }
  await recoverAndRemoveWorktrees(journal);
  await deleteSpentWorkRefs(journal);
  for (const { ref, state } of journal.state.stories.all())
    if (state === 'running') journal.append({ type: 'storyInterrupted', ...ref });
  endSession(journal);
  if (!crashed) return;
  for (const prd of crashed.start.prds) removeOmpState(journal.checkout.root, prd);
  journal.append({ type: 'runEnded', outcome: 'failed', message: 'The last run ended unexpectedly.' });
}

async function recoverCheckout(checkout: StoryCheckout, quiet: number): Promise<void> {
  const { phase, record, managed, root, journal } = checkout;
  const isTemporary = record.isTemporary ?? checkout.slot !== IN_PLACE_SLOT;
  // An older version left a story that it had recovered in the phase of the crash.
  const isWaiting =
    phase.name === 'suspended' ||
    (!record.checksums && !isTemporary && record.run !== journal.state.run?.start.run);
  if (isWaiting) return leaveStoryBranch(checkout).then(() => checkout.save());

  for (const path of managed.guarded()) rmSync(tempPathOf(resolve(root, path)), { force: true });
  endTrial(checkout);
  checkout.ignored.unhide();
  await leaveStoryBranch(checkout);
  if (await finishCommit(checkout)) return;
  await replaceDamagedCopies(checkout);
  const isInPlace = await undoAgentChanges(checkout, quiet);
  // The agent may have been on yet another branch until now.
  await leaveStoryBranch(checkout);
  if (!isTemporary) return checkout.enter({ name: 'suspended' });
  if (isInPlace) {
    const { changes, leftOut } = await readWork(checkout);
    const isOld = (path: string): boolean => !isNewer(checkout, path, quiet);
    await undoTemporary(checkout, {
      changes: changes.filter(({ path }) => isOld(path)),
      leftOut: leftOut.filter(isOld),
    });
  }
  checkout.discard();
}

/** Undoes what was done to history and to Ralph's files. False if the user has moved the checkout since. */
async function undoAgentChanges(checkout: StoryCheckout, quiet: number): Promise<boolean> {
  const { managed, paths, phase } = checkout;
  const history = await undoAgentCommits(checkout, await checkout.look());
  for (const path of managed
    .changed()
    .filter((each) => history === 'left' || isNewer(checkout, each, quiet))) {
    // The user has edited the file since the crash. Their text stays, but a tick in it may be the agent's.
    if (path === paths.prd && phase.name !== 'idle') takeBackTicks(checkout, managed.expected(path));
    managed.accept(path, managed.current(path));
  }
  restoreManagedFiles(checkout);
  if (history !== 'left' && history !== 'unchanged') await unstage(checkout.root, checkout.usersPaths());
  return history !== 'left';
}

function isNewer({ root }: StoryCheckout, path: string, time: number): boolean {
  return Number(statOf(root, path)?.mtimeNs ?? 0) / 1e6 > time;
}

/** Finishes or undoes whatever was cut short: by a crash, a full disk, or a git that had to be killed. */
import { finishFastForward } from '../../../git/fastForward';
import { withStoppableGit } from '../../../git/git';
import { endLeftovers } from '../../../process/supervisor';
import { openSlots, readRecoveryRecord } from '../../landing/recoveryRecord';
import { settleSlot } from '../../landing/settle';
import { endSession, moveRecordPath, unfinishedSession } from '../../session/supervised';
import type { ProjectContext } from '../../store/journal';
import { isLent, LentCheckout } from '../../worktrees/lentCheckout';
import { removeOmpState } from '../ompState';
import { leaveInFiles } from './leftover';
import { migrateOldRecords, oldSlots } from './migrate';

/** For callers that need the PRDs in order before they can name one. Returns what there is to tell. */
export async function recoverIfCrashed(context: ProjectContext, signal: AbortSignal): Promise<string[]> {
  const { journal } = context;
  if (!journal.isInRepository || journal.lockOwner) return [];
  if (
    openSlots(journal).length + oldSlots(journal).length === 0 &&
    !unfinishedSession(journal) &&
    (!journal.state.run || journal.state.run.end)
  )
    return [];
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
  if (sessionId) await endLeftovers(sessionId);
  await finishFastForward(moveRecordPath(journal));

  const session = { ...context, id: sessionId ?? run?.start.run ?? 'recovery', checkout: journal.checkout };
  await migrateOldRecords(session);
  const lent = isLent(journal) ? new LentCheckout(session) : undefined;
  if (lent && !(await lent.isStillLent())) lent.forget();
  const [open] = isLent(journal)
    ? openSlots(journal).flatMap((slot) => readRecoveryRecord(journal, slot) ?? [])
    : [];
  for (const slot of openSlots(journal)) await settleSlot(session, slot, isLent(journal) ? lent : undefined);
  await lent?.keepCommits();
  await lent?.leave();
  if (open?.agent) await leaveInFiles(session, open.ref);
  for (const { ref, state } of journal.state.stories.all())
    if (state === 'running') journal.append({ type: 'storyInterrupted', ...ref });
  endSession(journal);
  if (!crashed) return;
  for (const prd of crashed.start.prds) removeOmpState(journal.checkout.root, prd);
  journal.append({ type: 'runEnded', outcome: 'failed', message: 'The last run ended unexpectedly.' });
}

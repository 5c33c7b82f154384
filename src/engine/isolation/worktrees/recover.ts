/** Empties and removes worktrees, at the end of a run and after a crash. */
import { existsSync } from 'node:fs';
import { unlessSystemError } from '../../../base/errors';
import { listed, oneLine } from '../../../base/text';
import { GitError } from '../../../git/git';
import { keepCommit, keepWork, undoTemporary } from '../../checkout/keep';
import { completeLanding, landedCommit } from '../../checkout/landedCommit';
import { StoryCheckout } from '../../checkout/storyCheckout';
import { endTrial } from '../../checkout/trial';
import { readWork } from '../../checkout/work';
import { undoRecords } from '../../checkout/writeRecords';
import { type Journal, notice } from '../../store/journal';
import { openSlots, temporarySlot } from '../../store/slots';
import { discardWorktree, forgetWorktree, knownWorktrees } from './pool';
import { PrdSync } from './prdSync';

export async function recoverAndRemoveWorktrees(journal: Journal): Promise<void> {
  for (const worktree of knownWorktrees(journal)) {
    const obstacle =
      existsSync(worktree.path) && openSlots(journal).includes(worktree.name)
        ? await emptyWorktree(journal, worktree.name)
        : undefined;
    // On Windows, a folder that any process works in cannot be removed.
    const isGone =
      obstacle === undefined &&
      unlessSystemError(() => {
        discardWorktree(journal.checkout, journal, worktree);
        return true;
      });
    if (!isGone) {
      notice(
        { journal },
        `${obstacle ?? 'Its folder is in use'}, so Ralph has not removed the worktree ${worktree.path}.`,
      );
      forgetWorktree(journal, worktree.name);
    }
  }
}

/** Keeps the worktree's work. Returns what stands in the way of removing it. */
async function emptyWorktree(journal: Journal, slot: string): Promise<string | undefined> {
  try {
    const temporary = await StoryCheckout.load(journal, temporarySlot(slot));
    if (temporary) await undoTemporary(temporary, await readWork(temporary));
    temporary?.discard();
    const checkout = await StoryCheckout.load(journal, slot);
    if (!checkout) return 'The record of its unfinished work is damaged';
    const { nested } = await checkout.look();
    await recoverWorktree(checkout);
    return nested.length > 0 ? `Git cannot keep ${listed(nested)}` : undefined;
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    return `Its unfinished work could not be kept (${oneLine(error.message)})`;
  }
}

/** Finishes a commit that has reached its branch. Any other work is kept, and the story's next attempt starts from it. */
export async function recoverWorktree(checkout: StoryCheckout): Promise<void> {
  const { journal, record, phase } = checkout;
  const { branch } = journal.state.prds.get(record.ref.prd) ?? {};
  const commit = branch && (await landedCommit(checkout, `refs/heads/${branch}`));
  if (commit) {
    if (record.home) await new PrdSync(journal, record.home).copyFromWorktree(checkout, branch);
    return completeLanding(checkout, commit);
  }
  if (journal.state.recordOf(record.ref)?.state !== 'running') return;
  endTrial(checkout);
  checkout.ignored.unhide();
  undoRecords(checkout);
  const kept = record.isTemporary
    ? undefined
    : phase.name === 'rebasing'
      ? { ...phase.work, ref: await keepCommit(checkout, 'kept', phase.work.to) }
      : await keepWork(checkout, await readWork(checkout));
  journal.append({ type: 'storyInterrupted', ...record.ref, kept });
}

/** Empties and removes worktrees, at the end of a run and after a crash. */
import { existsSync } from 'node:fs';
import { stageFrom } from '../../../git/branches';
import type { Checkout } from '../../../git/checkout';
import { changesSince } from '../../../git/snapshot';
import { repairGitLink } from '../../../git/worktrees';
import { completeLanding, landedCommit } from '../../checkout/landedCommit';
import { StoryCheckout } from '../../checkout/storyCheckout';
import { temporarySlot } from '../../checkout/temporaryChanges';
import type { Kept } from '../../protocol/values';
import { type Journal, notice } from '../../store/journal';
import { discardWorktree, forgetWorktree, knownWorktrees } from './pool';
import { PrdSync } from './prdSync';

/** Keeps a story's work under a ref, from which the story's next attempt starts. */
export async function keepInterrupted(storyCheckout: StoryCheckout): Promise<void> {
  storyCheckout.journal.append({
    type: 'storyInterrupted',
    ...storyCheckout.record.ref,
    kept: await keepWork(storyCheckout),
  });
}

async function keepWork(storyCheckout: StoryCheckout): Promise<Kept | undefined> {
  const { phase } = storyCheckout;
  if (phase.name === 'rebasing')
    return { ...phase.work, ref: await storyCheckout.keepCommit('kept', phase.work.to) };
  const changes = await storyCheckout.work();
  return changes.length > 0 ? storyCheckout.keep('kept', changes) : undefined;
}

export async function recoverAndRemoveWorktrees(checkout: Checkout, journal: Journal): Promise<void> {
  for (const worktree of knownWorktrees(journal)) {
    const storyCheckout = existsSync(worktree.path) ? StoryCheckout.load(journal, worktree.name) : undefined;
    if (storyCheckout) await recoverWorktree(checkout, storyCheckout);
    const nested = storyCheckout
      ? (await changesSince(storyCheckout.root, storyCheckout.snapshot)).nested
      : [];
    if (nested.length === 0) discardWorktree(checkout, journal, worktree);
    else {
      notice(
        { journal },
        `Ralph cannot keep ${nested.join(', ')}, so it has left the worktree ${worktree.path} to you.`,
      );
      forgetWorktree(journal, worktree.name);
    }
  }
}

async function recoverWorktree(checkout: Checkout, storyCheckout: StoryCheckout): Promise<void> {
  const { journal, record, phase } = storyCheckout;
  repairGitLink(record.checkout);
  if (phase.name === 'committing') {
    const { branch } = journal.state.prds.get(record.ref.prd) ?? {};
    const prdSync = record.home && new PrdSync(checkout, record.home);
    const commit = branch && (await landedCommit(storyCheckout, `refs/heads/${branch}`));
    if (commit) {
      await prdSync?.copyFromWorktree(storyCheckout, branch);
      return completeLanding(storyCheckout, phase.event, commit);
    }
    if (prdSync) await stageFrom(checkout.root, 'HEAD', prdSync.committedPaths);
  }
  if (journal.state.recordOf(record.ref)?.state !== 'running') return;
  const reviewers = StoryCheckout.load(journal, temporarySlot(storyCheckout.slot));
  await reviewers?.setAside('backup', await reviewers.work());
  await keepInterrupted(storyCheckout);
}

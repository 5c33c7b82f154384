/** Empties and removes worktrees, at the end of a run and after a crash. */
import { existsSync } from 'node:fs';
import { stageFrom } from '../../../git/branches';
import type { Checkout } from '../../../git/checkout';
import { changesSince } from '../../../git/snapshot';
import { mendGitLink } from '../../../git/worktrees';
import { completeLanding, landedCommit } from '../../checkout/landedCommit';
import { Bench } from '../../checkout/storyCheckout';
import { borrowedSlot } from '../../checkout/temporaryChanges';
import type { Kept } from '../../protocol/events';
import { type Journal, notice } from '../../store/journal';
import { discardWorktree, forgetWorktree, knownWorktrees } from './pool';
import { PrdHome } from './prdSync';

/** Keeps a bench's work under a ref, from which the story's next attempt starts. */
export async function keepInterrupted(bench: Bench): Promise<void> {
  bench.journal.append({ type: 'storyInterrupted', ...bench.record.ref, kept: await keepWork(bench) });
}

async function keepWork(bench: Bench): Promise<Kept | undefined> {
  const { inTransit } = bench.record;
  if (inTransit) return { ...inTransit, ref: await bench.keepCommit('kept', inTransit.to) };
  const changes = await bench.work();
  return changes.length > 0 ? bench.keep('kept', changes) : undefined;
}

export async function salvageWorktrees(checkout: Checkout, journal: Journal): Promise<void> {
  for (const worktree of knownWorktrees(journal)) {
    const bench = existsSync(worktree.path) ? Bench.load(journal, worktree.name) : undefined;
    if (bench) await salvage(checkout, bench);
    const nested = bench ? (await changesSince(bench.root, bench.snapshot)).nested : [];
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

async function salvage(checkout: Checkout, bench: Bench): Promise<void> {
  const { journal, record } = bench;
  mendGitLink(record.checkout);
  const { branch } = journal.state.workstreams.get(record.ref.prd) ?? {};
  const home = record.home && new PrdHome(checkout, record.home);
  const commit = branch && (await landedCommit(bench, `refs/heads/${branch}`));
  if (commit) {
    await home?.takeOver(bench, branch);
    return completeLanding(bench, commit);
  }
  if (record.landing && home) await stageFrom(checkout.root, 'HEAD', home.committedPaths);
  if (journal.state.recordOf(record.ref)?.state !== 'running') return;
  const reviewers = Bench.load(journal, borrowedSlot(bench.slot));
  await reviewers?.setAside('backup', await reviewers.work());
  await keepInterrupted(bench);
}

import { branchTip, checkoutOf, currentBranch, moveBranch } from '../../git/branches';
import { headOf, isAncestor } from '../../git/history';
import type { ManagedPaths } from '../checkout/managedPaths';
import type { StoryCheckout } from '../checkout/storyCheckout';
import type { Run } from '../run/context';
import { ownBranchName, type PrdPlan } from '../run/start/plan';
import { InPlace } from './inPlace';
import { InWorktrees } from './inWorktrees';
import type { Isolation } from './isolation';
import { OnBranch } from './onBranch';
import type { WorktreePool } from './worktrees/pool';
import { syncedPathsOf, PrdSync } from './worktrees/prdSync';
import { TargetBranch } from './worktrees/targetBranch';

export async function isolationFor(
  run: Run,
  { file, branch }: PrdPlan,
  paths: ManagedPaths,
  pool: WorktreePool,
  resumed?: StoryCheckout,
): Promise<Isolation> {
  const { root } = run.checkout;
  const current = await currentBranch(root);
  if (!branch)
    return new (run.settings.isolation === 'branch' ? OnBranch : InPlace)(run, paths, current, resumed);

  if (branch !== current) {
    // Before the branch exists, so that no crash leaves one that the next run would not know.
    run.journal.append({ type: 'branchChanged', prd: paths.prd, branch, unmerged: true });
    await pool.worktreeCommands.run(() => startAtHead(root, branch));
  }
  const prdSync = new PrdSync(run.checkout, await syncedPathsOf(root, paths));
  return new InWorktrees(
    run,
    paths,
    pool,
    prdSync,
    new TargetBranch(run, pool, prdSync, branch, branch !== current, ownBranchName(file)),
  );
}

/** A new branch starts at the current commit, and so does one that has been merged. */
async function startAtHead(root: string, branch: string): Promise<void> {
  const tip = await branchTip(root, branch);
  if (tip && (!(await isAncestor(root, tip, 'HEAD')) || (await checkoutOf(root, branch)))) return;
  await moveBranch(root, branch, tip ?? '', await headOf(root));
}

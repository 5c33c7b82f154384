import { branchTip, checkoutOf, currentBranch, moveBranch } from '../../git/branches';
import { headOf, isAncestor } from '../../git/history';
import type { OwnPaths } from '../checkout/managedPaths';
import type { Bench } from '../checkout/storyCheckout';
import type { Run } from '../run/context';
import { ownBranchName, type PrdPlan } from '../run/start/plan';
import { InPlaceSite } from './inPlace';
import { WorktreeSite } from './inWorktrees';
import type { Site } from './isolation';
import { BranchSite } from './onBranch';
import type { WorktreePool } from './worktrees/pool';
import { homePathsOf, PrdHome } from './worktrees/prdSync';
import { TargetBranch } from './worktrees/targetBranch';

export async function siteFor(
  run: Run,
  { file, branch }: PrdPlan,
  paths: OwnPaths,
  pool: WorktreePool,
  resumed?: Bench,
): Promise<Site> {
  const { root } = run.checkout;
  const current = await currentBranch(root);
  if (!branch)
    return new (run.settings.isolation === 'branch' ? BranchSite : InPlaceSite)(run, paths, current, resumed);

  if (branch !== current) {
    // Before the branch exists, so that no crash leaves one that the next run would not know.
    run.journal.append({ type: 'branchChanged', prd: paths.prd, branch, unmerged: true });
    await pool.turns.run(() => startAtHead(root, branch));
  }
  const home = new PrdHome(run.checkout, await homePathsOf(root, paths));
  return new WorktreeSite(
    run,
    paths,
    pool,
    home,
    new TargetBranch(run, pool, home, branch, branch !== current, ownBranchName(file)),
  );
}

/** A new branch starts at the current commit, and so does one that has been merged. */
async function startAtHead(root: string, branch: string): Promise<void> {
  const tip = await branchTip(root, branch);
  if (tip && (!(await isAncestor(root, tip, 'HEAD')) || (await checkoutOf(root, branch)))) return;
  await moveBranch(root, branch, tip ?? '', await headOf(root));
}

import { currentBranch } from '../../git/branches';
import { featureName, type PrdFile } from '../../workspace/prdFile';
import type { ManagedPaths } from '../checkout/managedPaths';
import type { RepoSession } from '../checkout/session';
import type { StoryCheckout } from '../checkout/storyCheckout';
import type { PrdPlan } from '../protocol/requests';
import { InPlace } from './inPlace';
import { InWorktrees } from './inWorktrees';
import type { Isolation } from './isolation';
import { OnBranch } from './onBranch';
import { startAtHead } from './startAtHead';
import type { WorktreePool } from './worktrees/pool';
import { PrdSync, syncedPathsOf } from './worktrees/prdSync';
import { TargetBranch } from './worktrees/targetBranch';

export async function isolationFor(
  session: RepoSession,
  { file, branch, isUsersBranch }: PrdPlan,
  paths: ManagedPaths,
  pool: WorktreePool,
  resumed?: StoryCheckout,
): Promise<Isolation> {
  const { root } = session.checkout;
  const current = await currentBranch(root);
  if (!branch)
    return new (session.settings.isolation === 'branch' ? OnBranch : InPlace)(
      session,
      paths,
      current,
      resumed,
    );

  if (branch !== current) {
    // Before the branch exists, so that no crash leaves one that the next run would not know.
    session.journal.append({ type: 'branchChanged', prd: paths.prd, branch, unmerged: true });
    if (!isUsersBranch) await pool.worktreeCommands.run(() => startAtHead(root, session.journal, branch));
  }
  const prdSync = new PrdSync(session.journal, await syncedPathsOf(root, paths));
  return new InWorktrees(
    session,
    paths,
    pool,
    prdSync,
    new TargetBranch(session, pool, prdSync, branch, branch !== current, ownBranchName(file)),
  );
}

export function ownBranchName(file: PrdFile): string {
  return `ralph/${featureName(file)}`;
}

import { listed } from '../../../base/text';
import { currentBranch, pathsInTheWay } from '../../../git/branches';
import { headOf, type Range } from '../../../git/history';
import type { ManagedPaths } from '../../checkout/managedPaths';
import { moveCheckout } from '../../isolation/moveCheckout';
import { PrdSync, syncedPathsOf } from '../../isolation/worktrees/prdSync';
import type { Journal } from '../../store/journal';

/** Returns what keeps the user's branch from moving. Their own edits to the PRD stay, and gain the ticks. */
export async function moveTo(
  journal: Journal,
  paths: ManagedPaths,
  { branch, into }: { branch: string; into: string },
  { from, to }: Range,
): Promise<string | undefined> {
  const { root } = journal.checkout;
  if ((await currentBranch(root)) !== into || (await headOf(root)) !== from)
    return 'Your branch changed during the merge. Merge again.';
  const around = new PrdSync(journal, await syncedPathsOf(root, paths)).committedPaths;
  const merge = { prd: paths.prd, progress: paths.progress, branch, choices: paths.choices };
  if (await moveCheckout(journal, { root, branch: into, from, to, around, merge })) return undefined;
  const edited = (await pathsInTheWay(root, to)).filter((path) => !around.includes(path));
  return `It would overwrite your uncommitted ${listed(edited) || 'changes'}. Commit, stash or move that, then merge again.`;
}

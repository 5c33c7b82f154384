/** A PRD's branch that has been merged starts again from today's code. */
import { branchTip, checkoutOf, moveBranch } from '../../../git/branches';
import { headOf, isAncestor } from '../../../git/history';
import type { Journal } from '../../store/journal';

/** Only a branch of Ralph's own, or one that Ralph has merged. Any other, such as `main`, may be behind on purpose. */
async function isSpentBranch(root: string, { state }: Journal, branch: string): Promise<boolean> {
  const isRalphs =
    /^ralph[/-]/.test(branch) || state.prds.values().some(({ merge }) => merge?.branch === branch);
  const tip = isRalphs && (await branchTip(root, branch));
  return !!tip && (await isAncestor(root, tip, 'HEAD')) && !(await checkoutOf(root, branch));
}

/** Makes a new branch at the current commit, or moves a spent one there. */
export async function startAtHead(root: string, journal: Journal, branch: string): Promise<void> {
  const tip = await branchTip(root, branch);
  if (!tip || (await isSpentBranch(root, journal, branch)))
    await moveBranch(root, branch, tip ?? '', await headOf(root));
}

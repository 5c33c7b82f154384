/** The branch on which each PRD of a run lands. */
import { branchTip, currentBranch, freeBranch } from '../../../git/branches';
import { isAncestor } from '../../../git/history';
import { relativePath } from '../../../workspace/files';
import { featureName, type PrdFile } from '../../../workspace/prdFile';
import type { PrdPlan, RunRequest } from '../../protocol/requests';
import type { Journal, ProjectContext } from '../../store/journal';

export function isBatch({ prds, onOwnBranches }: Pick<RunRequest, 'prds' | 'onOwnBranches'>): boolean {
  return prds.length > 1 || onOwnBranches === true;
}

/** The branch, other than the user's, on which earlier work on this PRD waits for a merge. */
export async function waitingBranch(
  root: string,
  journal: Journal,
  prd: string,
): Promise<string | undefined> {
  const { branch, awaitsMerge } = journal.state.prds.get(prd) ?? {};
  if (!branch || !awaitsMerge) return undefined;
  const tip = await branchTip(root, branch);
  return tip && !(await isAncestor(root, tip, 'HEAD')) ? branch : undefined;
}

export function ownBranchName(file: PrdFile): string {
  return `ralph/${featureName(file)}`;
}

/** Planning changes nothing. */
export async function planRun(
  { project, journal }: ProjectContext,
  request: RunRequest,
  files: readonly PrdFile[],
): Promise<PrdPlan[]> {
  const { root } = project;
  const current = await currentBranch(root);
  const plans: PrdPlan[] = [];
  for (const file of files) {
    const name = relativePath(root, file.path);
    const waiting = await waitingBranch(root, journal, name);
    const taken = [...plans.map(({ branch }) => branch), isBatch(request) ? current : undefined].filter(
      (each) => each !== undefined,
    );
    const earlier = journal.state.prds.get(name);
    // A branch that Ralph made for this PRD and that holds nothing unmerged can serve again.
    const isReusable =
      earlier?.hasOwnBranch && earlier.branch !== current && !file.prd.branch && isBatch(request);
    const wanted = [
      waiting,
      file.prd.branch?.value,
      // A run keeps its branch when the user switches to another.
      request.isResumed &&
      earlier?.branch &&
      (await branchTip(root, earlier.branch)) &&
      !earlier.merge &&
      !earlier.waitsFor &&
      !isBatch(request)
        ? earlier.branch
        : undefined,
      isBatch(request) ? undefined : current,
      isReusable ? earlier.branch : undefined,
    ];
    const branch = wanted.find((each) => each !== undefined && !taken.includes(each));
    plans.push({
      file,
      branch: branch ?? (isBatch(request) ? await freeBranch(root, ownBranchName(file), taken) : undefined),
      isUsersBranch: branch !== undefined && branch === current,
    });
  }
  return plans;
}

import { resolve } from 'node:path';
import { branchTip, checkoutOf, currentBranch, freeBranch, moveBranch } from '../../../git/branches';
import { headOf, isAncestor, resolveCommit } from '../../../git/history';
import { pushedBranches } from '../../../git/remotes';
import { relativePath } from '../../../workspace/files';
import { featureName, type PrdFile, readPrdIfPossible } from '../../../workspace/prdFile';
import {
  baseOf,
  CREATED_FROM,
  finishedBranch,
  isLongLived,
  namedBranch,
  pullRequestOn,
  tipsOf,
  waitingBranch,
} from '../../branches/base';
import { storyViews, workState } from '../../present/stories';
import type { PrdPlan, RunRequest } from '../../protocol/requests';
import { notice, type ProjectContext } from '../../store/journal';

/** The branch on which each PRD of a run lands, and where that branch starts if it is new. */
export function isBatch({ prds, onOwnBranches }: Pick<RunRequest, 'prds' | 'onOwnBranches'>): boolean {
  return prds.length > 1 || onOwnBranches === true;
}

export function ownBranchName(file: PrdFile): string {
  return `ralph/${featureName(file)}`;
}

/** Planning changes nothing. */
export async function planRun(
  context: ProjectContext,
  request: RunRequest,
  files: readonly PrdFile[],
): Promise<PrdPlan[]> {
  const { root } = context.project;
  const position = (): Promise<[string | undefined, string | undefined]> =>
    Promise.all([currentBranch(root), resolveCommit(root, 'HEAD')]);
  const [current, head] = await position();
  const plans: PrdPlan[] = [];
  for (const file of files) {
    const taken = [...plans.map(({ branch }) => branch), isBatch(request) ? current : undefined].filter(
      (each) => each !== undefined,
    );
    const wanted = (await wantedBranches(context, request, file, current)).find(
      (each) => !taken.includes(each),
    );
    plans.push(await planBranch(context, request, file, { wanted, current, taken }));
  }
  // A commit or a switch in the midst of all those questions would make a branch look merged.
  const [branchNow, headNow] = await position();
  return branchNow === current && headNow === head ? plans : planRun(context, request, files);
}

/** The best first. */
async function wantedBranches(
  context: ProjectContext,
  request: RunRequest,
  { path, prd }: PrdFile,
  current: string | undefined,
): Promise<string[]> {
  const { root } = context.project;
  const name = relativePath(root, path);
  const { branch, pullRequest, merge, waitsFor, isOnSideBranch } = context.journal.state.prds.get(name) ?? {};
  const last = branch !== undefined && (await branchTip(root, branch)) ? branch : undefined;
  // A pull request needs a branch that nobody else works on.
  const needsOwn =
    isBatch(request) || (request.opensPullRequest && (await isLongLived(context, current ?? 'main')));
  return [
    await waitingBranch(context, name),
    (request.sync !== undefined || (pullRequest?.state === 'open' && pullRequest.branch === last)) && last,
    namedBranch(context.journal, name, prd),
    // A run keeps its branch when the user switches to another.
    request.isResumed && !merge && !waitsFor && !isBatch(request) && last,
    needsOwn ? isOnSideBranch && last !== current && last : current,
  ].filter((each) => typeof each === 'string');
}

async function planBranch(
  context: ProjectContext,
  request: RunRequest,
  file: PrdFile,
  { wanted, current, taken }: { wanted?: string; current?: string; taken: string[] },
): Promise<PrdPlan> {
  const { project, journal } = context;
  const { root } = project;
  const stays = { file, branch: wanted, isUsersBranch: wanted !== undefined && wanted === current };
  if (request.sync !== undefined || (wanted === undefined && !isBatch(request) && !request.opensPullRequest))
    return stays;
  const anew = async (name: string, start?: PrdPlan['start']): Promise<PrdPlan> => ({
    file,
    branch: await freeBranch(root, name, [...taken, ...(await pushedBranches(root))]),
    start,
  });

  const tip = wanted && (await branchTip(root, wanted));
  const finished = tip && (await finishedBranch(context, wanted));
  if (tip && finished) {
    const { into, base } = finished;
    const hasWork =
      request.refinement !== undefined ||
      storyViews(relativePath(root, file.path), file.prd, journal).some(
        (view) => workState(view) !== 'done' && workState(view) !== 'skipped',
      );
    if (!hasWork)
      return into.name === current && !isBatch(request)
        ? { file, branch: current, isUsersBranch: true }
        : { ...stays, isFinished: true };
    // The user has branched off their own branch, and the work goes with them.
    if (into.name === current && followsUser(context, request, file, wanted))
      return { file, branch: into.name, isUsersBranch: true };
    const start = { commit: into.commit, base, because: `${wanted} is merged into ${into.name}` };
    if (stays.isUsersBranch && !file.prd.branch) return anew(ownBranchName(file), start);
    // Where no commit would be lost, the name serves again.
    const isReusable = (await isAncestor(root, tip, into.commit)) && !(await checkoutOf(root, wanted));
    return isReusable ? { ...stays, start } : anew(file.prd.branch?.value ?? ownBranchName(file), start);
  }

  if (tip && !stays.isUsersBranch) return stays;
  const start = current === undefined ? undefined : await startAwayFrom(context, current, file);
  if (tip) return start ? anew(ownBranchName(file), start) : stays;
  const isSpent = wanted !== undefined && pullRequestOn(journal, wanted)?.state === 'merged';
  return wanted === undefined || isSpent
    ? anew(file.prd.branch?.value ?? ownBranchName(file), start)
    : { ...stays, start };
}

/** Whether the PRD is built on whichever branch the user is on. */
function followsUser(
  { project, journal }: ProjectContext,
  request: RunRequest,
  { path, prd }: PrdFile,
  branch: string,
): boolean {
  const { isOnSideBranch } = journal.state.prds.get(relativePath(project.root, path)) ?? {};
  return (
    !(prd.branch ?? pullRequestOn(journal, branch)) &&
    !isOnSideBranch &&
    !isBatch(request) &&
    !request.opensPullRequest
  );
}

/** Undefined unless the user's branch is merged, or is another PRD's. */
async function startAwayFrom(
  context: ProjectContext,
  current: string,
  file: PrdFile,
): Promise<PrdPlan['start']> {
  const { project, journal } = context;
  if (await isLongLived(context, current)) return undefined;
  const finished = await finishedBranch(context, current);
  if (finished) {
    const { base, into } = finished;
    return { commit: into.commit, base, because: `${current} is merged into ${into.name}` };
  }
  const owners = journal.state.prds.values().filter(({ branch }) => branch === current);
  const isOwn = owners.some(({ prd }) => prd === relativePath(project.root, file.path));
  const owner = owners.find(
    ({ prd, done, pullRequest, isOnSideBranch }) =>
      done > 0 &&
      (pullRequest?.state === 'open' ||
        isOnSideBranch === true ||
        current.startsWith('ralph/') ||
        readPrdIfPossible(resolve(project.root, prd))?.prd.branch !== undefined),
  );
  if (!owner || isOwn || file.prd.branch?.value === current) return undefined;
  const base = await baseOf(context, current);
  const [tip] = base === undefined ? [] : await tipsOf(context, base);
  const because = `${current} has the unmerged work on ${owner.prd.replace(/@\w*$/, '')}`;
  return tip && { commit: tip.commit, base, because, isChoice: true };
}

/** Makes the plan's branch where it is new, or moves one that is finished. */
export async function startBranch(context: ProjectContext, { branch, start }: PrdPlan): Promise<void> {
  const { root } = context.project;
  const tip = branch && (await branchTip(root, branch));
  if (!branch || (tip && (!start || !(await isAncestor(root, tip, start.commit)) || tip === start.commit)))
    return;
  const base = start?.base ?? (await currentBranch(root)) ?? 'HEAD';
  await moveBranch(root, branch, tip ?? '', start?.commit ?? (await headOf(root)), CREATED_FROM + base);
  if (start) notice(context, `${start.because}, so the work goes on ${branch}, which starts from ${base}.`);
}

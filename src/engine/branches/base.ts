import { ifPossible } from '../../base/errors';
import { branchTip, currentBranch, reflogOf } from '../../git/branches';
import { headOf, isAncestor, resolveCommit } from '../../git/history';
import { mergedAt } from '../../git/merged';
import { baseRemote, defaultBranch, remotesOf, trackingRef } from '../../git/remotes';
import type { Prd } from '../../prd/model';
import { readConfig } from '../../workspace/config';
import type { PullRequestState } from '../protocol/values';
import type { Journal, ProjectContext } from '../store/journal';

/** The branch on which some work began, and whether the work has been merged since. */
export const CREATED_FROM = 'branch: Created from ';

export const LONG_LIVED =
  /^(?:main|master|trunk|dev|develop|development|next|staging|production|stable|releases?(?:[/-].*)?)$/;

/** A branch that lives on after a merge, and that others work on too. */
export async function isLongLived(
  { journal }: Pick<ProjectContext, 'journal'>,
  branch: string,
): Promise<boolean> {
  return LONG_LIVED.test(branch) || branch === (await defaultBranch(journal.checkout));
}

export function pullRequestOn({ state }: Journal, branch: string): PullRequestState | undefined {
  return state.prds.values().find(({ pullRequest }) => pullRequest?.branch === branch)?.pullRequest;
}

/** Git's reflog knows where a branch was made, whether Ralph or the user made it. */
export async function baseOf(context: ProjectContext, branch: string): Promise<string | undefined> {
  const { project, journal } = context;
  const { root } = project;
  const chosen =
    pullRequestOn(journal, branch)?.base ?? ifPossible(() => readConfig(project))?.pullRequest.base;
  if (chosen !== undefined) return chosen;
  const made = (await reflogOf(root, `refs/heads/${branch}`)).find(({ message }) =>
    message.startsWith(CREATED_FROM),
  );
  let from = made?.message.slice(CREATED_FROM.length);
  if (from === 'HEAD')
    from = (await reflogOf(root, 'HEAD'))
      .filter(({ commit }) => commit === made?.commit)
      .flatMap(({ message }) => {
        const [, left, reached] = /^checkout: moving from (\S+) to (\S+)$/.exec(message) ?? [];
        return reached === branch ? left : [];
      })
      .at(-1);
  const remotes = await remotesOf(journal.checkout);
  const short = from?.replace(/^refs\/(?:heads|remotes)\//, '') ?? '';
  const remote = remotes.find(({ name }) => short.startsWith(`${name}/`));
  const name = short.slice(remote ? remote.name.length + 1 : 0);
  const isBranch =
    name !== '' && name !== branch && name !== 'HEAD' && (remote ?? (await branchTip(root, name)));
  // Work that was stacked on another branch goes where that one has gone.
  const trunk = await defaultBranch(journal.checkout);
  if (!isBranch || trunk === undefined || (await isLongLived(context, name))) return isBranch ? name : trunk;
  return (await isMergedInto(context, name, await tipsOf(context, trunk))) ? trunk : name;
}

/** A branch as the user has it, or as a remote does. */
export interface Tip {
  /** Such as `main` or `origin/main`. */
  name: string;
  commit: string;
  isRemote?: boolean;
}

/** The newer one first. */
export async function tipsOf({ project: { root }, journal }: ProjectContext, base: string): Promise<Tip[]> {
  const remote = await baseRemote(journal.checkout, base);
  const [here, there] = await Promise.all([
    branchTip(root, base),
    remote && resolveCommit(root, trackingRef(remote, base)),
  ]);
  const tips = [
    ...(here ? [{ name: base, commit: here }] : []),
    ...(remote && there ? [{ name: `${remote.name}/${base}`, commit: there, isRemote: true }] : []),
  ];
  return here && there && !(await isAncestor(root, there, here)) ? tips.reverse() : tips;
}

/** The first of these that has all of the branch's work. */
async function isMergedInto(
  { project: { root }, journal }: ProjectContext,
  branch: string,
  tips: readonly Tip[],
): Promise<Tip | undefined> {
  const tip = await branchTip(root, branch);
  if (!tip) return undefined;
  const pull = pullRequestOn(journal, branch);
  if (pull?.state === 'merged' && (await isAncestor(root, tip, pull.head))) {
    for (const each of tips) if (pull.merge && (await isAncestor(root, pull.merge, each.commit))) return each;
    return tips.find(({ isRemote }) => isRemote);
  }
  // While a pull request is open, a merge on this machine does not end it.
  for (const each of tips.filter(({ isRemote }) => isRemote === true || pull?.state !== 'open')) {
    const commit = await mergedAt(root, tip, each.commit);
    if (commit !== undefined && (commit !== tip || (await hasOwnCommits(root, branch)))) return each;
  }
  return undefined;
}

/** A new branch is part of its base too, and is not merged. */
async function hasOwnCommits(root: string, branch: string): Promise<boolean> {
  const log = await reflogOf(root, `refs/heads/${branch}`);
  const since = log.findIndex(({ message }) => message.startsWith(CREATED_FROM));
  return log.slice(0, since < 0 ? undefined : since).some(({ message }) => message.startsWith('commit'));
}

export interface Finished {
  base?: string;
  /** What has the work. Later work starts there. */
  into: Tip;
}

/** A merged branch is finished: it is not built on, pushed again or switched to. */
export async function finishedBranch(context: ProjectContext, branch: string): Promise<Finished | undefined> {
  const { root } = context.project;
  if (await isLongLived(context, branch)) return undefined;
  const [base, current, head] = await Promise.all([
    baseOf(context, branch),
    currentBranch(root),
    headOf(root),
  ]);
  const tips = base === undefined ? [] : await tipsOf(context, base);
  const here = current === branch ? [] : [{ name: current ?? 'HEAD', commit: head }];
  const into = await isMergedInto(context, branch, [...here, ...tips]);
  return into && { base: into === here[0] ? current : base, into };
}

/** The branch, other than the user's, on which earlier work on this PRD waits for a merge. */
export async function waitingBranch(context: ProjectContext, prd: string): Promise<string | undefined> {
  const { root } = context.project;
  const { branch, isOnSideBranch } = context.journal.state.prds.get(prd) ?? {};
  const tip = branch && isOnSideBranch && (await branchTip(root, branch));
  return tip && !(await mergedAt(root, tip, 'HEAD')) ? branch : undefined;
}

/** The branch that the PRD names, or the one that has taken its place since that was merged. */
export function namedBranch({ state }: Journal, name: string, { branch }: Prd): string | undefined {
  const last = state.prds.get(name)?.branch;
  return branch && last?.replace(/-\d+$/, '') === branch.value ? last : branch?.value;
}

/** What has to be true of git before a run, and the offers to make it so. */
import { RalphError } from '../../../base/errors';
import { branchTip, checkoutOf, clashingBranch } from '../../../git/branches';
import { type Checkout, operationInProgress } from '../../../git/checkout';
import { fileAt, resolveCommit } from '../../../git/history';
import { commitPaths, hasIdentity, initRepository, stashPaths } from '../../../git/porcelain';
import { readStatus, type Status, uncommittedPaths } from '../../../git/status';
import { realPath } from '../../../workspace/files';
import type { Project } from '../../../workspace/project';
import type { Question } from '../../protocol/questions';
import type { Journal } from '../../store/journal';
import { type Asker, requireChoice } from '../ask';

const NO_IDENTITY =
  'Git does not know who you are, so it cannot commit. Run: git config --global user.name "Your Name" && git config --global user.email you@example.com';

export async function hasCommit(journal: Journal): Promise<boolean> {
  return journal.isInRepository && (await resolveCommit(journal.checkout.root, 'HEAD')) !== undefined;
}

export function repositoryQuestion({ isInRepository }: Journal): Question<'create'> {
  return {
    problem: { code: 'no-repository' },
    message: `${isInRepository ? 'This repository has no commit yet' : 'This folder is not a git repository'}, and Ralph needs one to keep and undo work.`,
    choices: [{ id: 'create', label: isInRepository ? 'Make the First Commit' : 'Create a Repository' }],
    hint: `Run: ${isInRepository ? '' : 'git init && '}git add -A && git commit -m "Start the project"`,
  };
}

/** Offers to make the repository and its first commit. That is the default only if none of the user's files goes in. */
export async function createRepository(
  { root }: Project,
  asker: Asker,
  isRalphs: (path: string) => boolean,
): Promise<void> {
  const { isInRepository } = asker.journal;
  const files = async (): Promise<string[]> =>
    uncommittedPaths(await readStatus(root)).filter((path) => !path.endsWith('/'));
  const isEmpty = isInRepository && (await files()).every(isRalphs);
  await requireChoice(asker, {
    ...repositoryQuestion(asker.journal),
    defaultChoice: isEmpty ? 'create' : undefined,
  });
  if (!isInRepository) await initRepository(root);
  if (!(await hasIdentity(root))) throw new RalphError(NO_IDENTITY);
  await commitPaths(root, await files(), 'chore: start the project');
}

export async function repositoryErrors(checkout: Checkout, commits: boolean): Promise<RalphError[]> {
  const operation = operationInProgress(checkout);
  return [
    ...(commits && !(await hasIdentity(checkout.root)) ? [NO_IDENTITY] : []),
    ...(operation ? [`A ${operation} is in progress. Finish it, or run "git ${operation} --abort".`] : []),
  ].map((message) => new RalphError(message));
}

/** Why Ralph cannot use a PRD's branch, if it cannot. */
export async function branchFault(
  root: string,
  status: Status,
  branch: string,
  prd: string,
  switches: boolean,
): Promise<string | undefined> {
  if (branch === status.branch) return undefined;
  const cannot = `Ralph cannot use the PRD's branch ${branch}`;
  const tip = await branchTip(root, branch);
  if (!tip) {
    const clash = await clashingBranch(root, branch);
    return (
      clash && `${cannot}: git does not allow that name while there is a branch ${clash}. Rename one of them.`
    );
  }
  if (!switches) return undefined;
  const elsewhere = await checkoutOf(root, branch);
  if (elsewhere && realPath(elsewhere) !== root)
    return `${cannot}: it is checked out in ${elsewhere}. Run Ralph there.`;
  const [here, there] = await Promise.all([fileAt(root, 'HEAD', prd), fileAt(root, tip, prd)]);
  if (here && !there)
    return `${cannot}: ${prd} does not exist on it. Merge this branch into it, or change "branchName".`;
  const isEdited = uncommittedPaths(status).includes(prd) && there && !here?.equals(there);
  return isEdited
    ? `${cannot}: it has its own ${prd}, which would replace your uncommitted one. Commit or move yours, or change "branchName".`
    : undefined;
}

export function dirtyQuestion(paths: string[]): Question<'commit' | 'stash' | 'worktree'> {
  return {
    problem: { code: 'dirty-tree' },
    message: "These uncommitted changes would get mixed up with the agent's work:",
    details: paths,
    choices: [
      { id: 'commit', label: 'Commit' },
      { id: 'stash', label: 'Stash' },
      { id: 'worktree', label: 'Use a Worktree' },
    ],
    hint: 'Commit or stash them, or run in a worktree.',
  };
}

/** Returns true when the user would rather have the run work elsewhere. */
export async function askAboutDirtyTree(root: string, paths: string[], asker: Asker): Promise<boolean> {
  const choice = await requireChoice(asker, dirtyQuestion(paths));
  if (choice === 'commit') await commitPaths(root, paths, 'chore: save work in progress');
  if (choice === 'stash') await stashPaths(root, paths, 'Set aside for a Ralph run');
  return choice === 'worktree';
}

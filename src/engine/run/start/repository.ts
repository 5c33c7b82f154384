/** What has to be true of git before a run, and the offers to make it so. */
import { RalphError } from '../../../base/errors';
import { branchTip, checkoutOf, clashingBranch } from '../../../git/branches';
import { type Checkout, checkoutAt, operationInProgress } from '../../../git/checkout';
import { fileAt, resolveCommit } from '../../../git/history';
import { commitPaths, hasIdentity, initRepository, stashPaths } from '../../../git/porcelain';
import { readStatus, type Status, uncommittedPaths } from '../../../git/status';
import { realPath } from '../../../workspace/files';
import type { Project } from '../../../workspace/project';
import { type Question, type RunHost, unanswered } from '../../protocol/questions';

const NO_IDENTITY =
  'Git does not know who you are, so it cannot commit. Run: git config --global user.name "Your Name" && git config --global user.email you@example.com';

export async function hasCommit(checkout: Checkout | undefined): Promise<boolean> {
  return !!checkout && (await resolveCommit(checkout.root, 'HEAD')) !== undefined;
}

export function repositoryQuestion(checkout: Checkout | undefined): Question {
  return {
    kind: 'repository',
    message: `${checkout ? 'This repository has no commit yet' : 'This folder is not a git repository'}, and Ralph needs one to keep and undo work.`,
    choices: [checkout ? 'Make the First Commit' : 'Create a Repository'],
    hint: `Run: ${checkout ? '' : 'git init && '}git add -A && git commit -m "Start the project"`,
  };
}

/** Offers to make the repository and its first commit. `--yes` agrees only if no file of the person's goes in. */
export async function createRepository(
  project: Project,
  host: RunHost,
  isRalphs: (path: string) => boolean,
): Promise<void> {
  const { root } = project;
  const existing = checkoutAt(root);
  const question = repositoryQuestion(existing);
  const files = async (): Promise<string[]> =>
    uncommittedPaths(await readStatus(root)).filter((path) => !path.endsWith('/'));
  const isEmpty = existing !== undefined && (await files()).every(isRalphs);
  if (!(await host.ask({ ...question, defaultChoice: isEmpty ? question.choices[0] : undefined })))
    throw new RalphError(unanswered(question));
  if (!existing) await initRepository(root);
  if (!(await hasIdentity(root))) throw new RalphError(NO_IDENTITY);
  await commitPaths(root, await files(), 'chore: start the project');
}

export async function repositoryProblems(checkout: Checkout, commits: boolean): Promise<string[]> {
  const operation = operationInProgress(checkout);
  return [
    ...(commits && !(await hasIdentity(checkout.root)) ? [NO_IDENTITY] : []),
    ...(operation ? [`A ${operation} is in progress. Finish it, or run "git ${operation} --abort".`] : []),
  ];
}

export async function branchProblems(
  root: string,
  status: Status,
  branch: string,
  prd: string,
  switches: boolean,
): Promise<string[]> {
  if (branch === status.branch) return [];
  const cannot = `Ralph cannot use the PRD's branch ${branch}`;
  const tip = await branchTip(root, branch);
  if (!tip) {
    const clash = await clashingBranch(root, branch);
    return clash
      ? [`${cannot}: git allows no such name beside the branch ${clash}. Rename one of them.`]
      : [];
  }
  if (!switches) return [];
  const elsewhere = await checkoutOf(root, branch);
  if (elsewhere && realPath(elsewhere) !== root)
    return [`${cannot}: it is checked out in ${elsewhere}. Run Ralph there.`];
  const [here, there] = await Promise.all([fileAt(root, 'HEAD', prd), fileAt(root, tip, prd)]);
  if (here && !there)
    return [`${cannot}: ${prd} does not exist on it. Merge this branch into it, or change "branchName".`];
  const isEdited = uncommittedPaths(status).includes(prd) && there && !here?.equals(there);
  return isEdited
    ? [
        `${cannot}: it has its own ${prd}, which would replace your uncommitted one. Commit or move yours, or change "branchName".`,
      ]
    : [];
}

export function dirtyQuestion(paths: string[]): Question<'Commit' | 'Stash' | 'Use a Worktree'> {
  return {
    kind: 'dirty',
    message: "These uncommitted changes would get mixed up with the agent's work:",
    details: paths,
    choices: ['Commit', 'Stash', 'Use a Worktree'],
    hint: 'Commit or stash them, or run with --isolation worktree.',
  };
}

/** Returns true when the person would rather have the run work elsewhere. */
export async function askAboutDirtyTree(root: string, paths: string[], host: RunHost): Promise<boolean> {
  const question = dirtyQuestion(paths);
  const choice = (await host.ask(question))?.choice;
  if (!choice) throw new RalphError(unanswered(question));
  if (choice === 'Commit') await commitPaths(root, paths, 'chore: save work in progress');
  if (choice === 'Stash') await stashPaths(root, paths, 'Set aside for a Ralph run');
  return choice === 'Use a Worktree';
}

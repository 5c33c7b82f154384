/** What has to be true of git before a run, and the offers to make it so. */
import { RalphError } from '../../../base/errors';
import { type Checkout } from '../../../git/checkout';
import { resolveCommit } from '../../../git/history';
import { operationInProgress } from '../../../git/operations';
import { commitPaths, hasIdentity, initRepository } from '../../../git/porcelain';
import { readStatus, uncommittedPaths } from '../../../git/status';
import type { Project } from '../../../workspace/project';
import type { Settings } from '../../../workspace/settings';
import type { Question } from '../../protocol/questions';
import type { Journal } from '../../store/journal';
import { lendsCheckout } from '../../worktrees/worktrees';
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
  const operation = await operationInProgress(checkout);
  return [
    ...(commits && !(await hasIdentity(checkout.root)) ? [NO_IDENTITY] : []),
    ...(operation ? [`A ${operation} is in progress. Finish it, or run "git ${operation} --abort".`] : []),
  ].map((message) => new RalphError(message));
}

/** Undefined where uncommitted changes do not matter. Without a default choice, the run cannot start with them. */
export function uncommittedQuestion(
  { state }: Journal,
  settings: Settings,
  paths: string[],
): Question<'commit' | 'leave'> | undefined {
  if (paths.length === 0 || !settings.commit) return undefined;
  const builtUncommitted = state.stories
    .all()
    .flatMap(({ builds }) => builds.flatMap(({ done }) => (done.commit ? [] : done.files)));
  const obstacle = lendsCheckout(settings)
    ? 'With "isolation": "none" the agent works in your checkout, which has to be clean. These changes are uncommitted:'
    : paths.some((path) => builtUncommitted.includes(path)) &&
      'Stories that were built without commits are ticked already, so their work has to be committed first:';
  const commit = { id: 'commit', label: 'Commit Them' } as const;
  const question = { problem: { code: 'dirty-tree' }, details: paths } as const;
  const details = lendsCheckout(settings) ? paths : paths.filter((path) => builtUncommitted.includes(path));
  return obstacle
    ? {
        ...question,
        details,
        message: obstacle,
        choices: [commit],
        hint: 'Commit them, then run Ralph again.',
      }
    : {
        ...question,
        message: 'The agent will not see these uncommitted changes:',
        choices: [{ id: 'leave', label: 'Run Without Them' }, commit],
        defaultChoice: 'leave',
      };
}

import { git, GitError } from './git';
import { resolveCommit } from './history';
import { nulSplit } from './paths';

export async function unmergedPaths(root: string): Promise<string[]> {
  return [...new Set(nulSplit(await git(root, ['diff-files', '--name-only', '-z', '--diff-filter=U'])))];
}

/** Begins a merge for the user to finish. Conflicts are expected, so only one that did not begin is an error. */
export async function beginMerge(root: string, branch: string): Promise<void> {
  try {
    await git(root, ['merge', '--no-ff', '--no-commit', '--no-autostash', branch], {
      settings: 'as-configured',
    });
  } catch (error) {
    if (!(error instanceof GitError) || !(await resolveCommit(root, 'MERGE_HEAD'))) throw error;
  }
}

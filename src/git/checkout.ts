import { existsSync, rmSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { RalphError } from '../base/errors';
import { readText, realPath } from '../workspace/files';

/** A working tree: the user's own, or one of Ralph's worktrees. */
export interface Checkout {
  root: string;
  gitDir: string;
  /** What all worktrees of the repository share. */
  commonDir: string;
}

/** Reads the `.git` entry itself: `status` and the editor's start are too short to wait for git. */
export function checkoutAt(root: string): Checkout | undefined {
  const entry = join(root, '.git');
  const stats = statSync(entry, { throwIfNoEntry: false });
  const target = stats?.isFile() ? /^gitdir: (.+)$/m.exec(readText(entry) ?? '')?.[1] : entry;
  if (!stats || !target) return undefined;
  const gitDir = realPath(resolve(root, target));
  return { root, gitDir, commonDir: resolve(gitDir, readText(join(gitDir, 'commondir'))?.trim() ?? '.') };
}

const OPERATIONS = {
  MERGE_HEAD: 'merge',
  'rebase-merge': 'rebase',
  'rebase-apply': 'rebase',
  CHERRY_PICK_HEAD: 'cherry-pick',
  REVERT_HEAD: 'revert',
};

/** The git command that was started here and is not finished. */
export function operationInProgress({ gitDir }: Checkout): string | undefined {
  return Object.entries(OPERATIONS).find(([file]) => existsSync(join(gitDir, file)))?.[1];
}

/** Without starting git. A repository that keeps its refs in tables is given the benefit of the doubt. */
export function mayHaveBranch(commonDir: string, branch: string): boolean {
  const isLoose = ['reftable', `refs/heads/${branch}`].some((path) => existsSync(join(commonDir, path)));
  return isLoose || (readText(join(commonDir, 'packed-refs')) ?? '').includes(` refs/heads/${branch}\n`);
}

export function assertNoOperation(checkout: Checkout): void {
  const operation = operationInProgress(checkout);
  if (operation) throw new RalphError(`A ${operation} is in progress. Finish it first.`);
}

/** Forgets a merge or the like that was begun in one of Ralph's worktrees. The files stay as they are. */
export function quitOperation({ gitDir }: Checkout): void {
  for (const name of Object.keys(OPERATIONS)) rmSync(join(gitDir, name), { recursive: true, force: true });
}

/** Without starting git. A repository that keeps its refs in tables is given the benefit of the doubt. */
export function mayBeOn({ gitDir }: Checkout, branch: string | undefined): boolean {
  const named = /^ref: refs\/heads\/(.*)/.exec(readText(join(gitDir, 'HEAD')) ?? '')?.[1];
  return named === branch || named === '.invalid';
}

import { existsSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { readText, realPath } from '../workspace/files';
import { namesIn } from './workingFiles';

/** A working tree of the user's. */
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

/** Without starting git. A repository that keeps its refs in tables is given the benefit of the doubt. */
export function mayHaveBranch(commonDir: string, branch: string): boolean {
  const isLoose = ['reftable', `refs/heads/${branch}`].some((path) => existsSync(join(commonDir, path)));
  return isLoose || (readText(join(commonDir, 'packed-refs')) ?? '').includes(` refs/heads/${branch}\n`);
}

/** Without starting git, so it says no in a repository that keeps its refs in tables. */
export function isSurelyOn({ gitDir }: Checkout, branch: string): boolean {
  return readText(join(gitDir, 'HEAD'))?.trim() === `ref: refs/heads/${branch}`;
}

/** During a rebase or a bisect HEAD is on no branch, but git expects this one to stay where it is. */
export function isBranchHeld({ commonDir }: Checkout, branch: string): boolean {
  const gitDirs = ['.', ...namesIn(commonDir, 'worktrees').map((name) => `worktrees/${name}`)];
  return gitDirs.some((gitDir) =>
    ['rebase-merge/head-name', 'rebase-apply/head-name', 'BISECT_START'].some(
      (file) =>
        readText(join(commonDir, gitDir, file))
          ?.trim()
          .replace('refs/heads/', '') === branch,
    ),
  );
}

/** Where Ralph's worktrees are. An agent trusts a folder by its path, so each keeps its own from run to run. */
import { basename, join } from 'node:path';
import { kebabCase } from '../../base/text';
import type { Checkout } from '../../git/checkout';
import { namesIn } from '../../git/workingFiles';
import { hashOf, userCacheDir } from '../../workspace/userState';

// Windows limits the length of a path.
const LONGEST_NAME = 16;

/** The folder that holds the worktrees of one checkout. */
export function worktreesFolder({ root }: Pick<Checkout, 'root'>): string {
  return join(
    userCacheDir(),
    `${kebabCase(basename(root)).slice(0, LONGEST_NAME) || 'project'}-${hashOf(root).slice(0, 8)}`,
  );
}

/** What Ralph knows of a worktree is beside it, out of an agent's way. */
export function stateFolderOf(worktreeRoot: string): string {
  return `${worktreeRoot}.state`;
}

/** The worktrees in such a folder, whole or not. */
export function worktreesIn(folder: string): string[] {
  const names = namesIn(folder, '').flatMap(
    (name) => /^(?:agent|check)\d+(?=(?:\.state)?\/$)/.exec(name) ?? [],
  );
  return [...new Set(names)].map((name) => join(folder, name));
}

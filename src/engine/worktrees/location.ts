/** Where Ralph's worktrees are. An agent trusts a folder by its path, so each keeps its own from run to run. */
import { basename, join } from 'node:path';
import { kebabCase } from '../../base/text';
import type { Checkout } from '../../git/checkout';
import { namesIn } from '../../git/workingFiles';
import { hashOf, allWorktreesDir } from '../../workspace/userState';

// Windows limits the length of a path.
const LONGEST_NAME = 16;

/** The folder that holds the worktrees of one checkout. */
export function worktreesFolder({ root }: Pick<Checkout, 'root'>): string {
  return join(
    allWorktreesDir(),
    `${kebabCase(basename(root)).slice(0, LONGEST_NAME) || 'project'}-${hashOf(root).slice(0, 8)}`,
  );
}

/** Those of every checkout. The user may keep other things beside them. */
export function allWorktreesFolders(): string[] {
  const names = namesIn(allWorktreesDir(), '').filter((name) => /-[\da-f]{8}\/$/.test(name));
  return names.map((name) => join(allWorktreesDir(), name));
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

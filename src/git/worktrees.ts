import { existsSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { RalphError, unlessMissing } from '../base/errors';
import { type Checkout, checkoutAt } from './checkout';
import { hasBits, SEEING_BITS } from './executableBits';
import { git } from './git';

/** A worktree on no branch and without files yet. The folder's name must be one that no other worktree has. */
export async function addWorktree({ root }: Checkout, path: string, commit: string): Promise<Checkout> {
  await git(root, ['worktree', 'add', '--detach', '--no-checkout', path, commit]);
  const checkout = checkoutAt(path);
  if (!checkout) throw new RalphError(`Git made no worktree in ${path}.`);
  return checkout;
}

/** Makes the tracked files those of a commit. Untracked ones, such as installed packages, stay. */
export async function resetWorktree(root: string, commit: string): Promise<void> {
  await git(root, [...(hasBits(root, '.git') ? SEEING_BITS : []), 'reset', '--quiet', '--hard', commit]);
}

/** Unlike git's own command, this also removes one that is half made; unlike `prune`, nobody else's. */
export function removeWorktree({ commonDir }: Checkout, path: string): void {
  const records = join(commonDir, 'worktrees');
  for (const each of [path, join(records, basename(path))])
    rmSync(each, { recursive: true, force: true, maxRetries: 3 });
  if (unlessMissing(() => readdirSync(records))?.length === 0) rmSync(records, { recursive: true });
}

/** Without its `.git` file a worktree is no repository, and git would go looking for one above it. */
export function repairGitLink({ root, gitDir }: Checkout): void {
  if (existsSync(root) && !existsSync(join(root, '.git')))
    writeFileSync(join(root, '.git'), `gitdir: ${gitDir}\n`);
}

/** What a confined command may do in git's folders. */
import { existsSync, mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Checkout } from '../git/checkout';
import { readGitConfig } from '../git/config';
import { namesIn } from '../git/workingFiles';

// With one of these, git would read its config from another place.
const REDIRECTS = ['commondir', 'config.worktree'];

export interface GitAccess {
  write: string[];
  keep: string[];
  /** Undoes what could not be forbidden. */
  finish?: () => void;
}

export async function gitAccess(checkout: Checkout, isWritable: boolean): Promise<GitAccess> {
  const { root, gitDir, commonDir } = checkout;
  const { hooksDir, files } = await readGitConfig(checkout);
  const keep = [hooksDir, ...files, ...(gitDir === commonDir ? [] : [join(root, '.git')])];
  if (!isWritable) return { write: [], keep: [...keep, commonDir] };

  // lint-staged and pre-commit stash and stage, which writes all over git's folder.
  const gitDirs = [
    commonDir,
    ...namesIn(commonDir, 'worktrees').map((name) => join(commonDir, 'worktrees', name)),
  ];
  const redirects = gitDirs.flatMap((dir) => REDIRECTS.map((name) => join(dir, name)));
  const absent = [commonDir, gitDir]
    .flatMap((dir) => REDIRECTS.map((name) => join(dir, name)))
    .filter((path) => !existsSync(path));
  const refs = existsSync(join(commonDir, 'reftable')) ? ['reftable'] : ['refs/heads', 'refs/ralph'];
  const folders = ['hooks', 'info', 'ralph', ...refs].map((name) => join(commonDir, name));
  for (const folder of folders) mkdirSync(folder, { recursive: true });
  return {
    write: [commonDir],
    keep: [
      ...keep,
      ...folders,
      ...redirects,
      ...['modules', 'objects/pack', 'packed-refs'].map((name) => join(commonDir, name)),
    ],
    finish: () => absent.forEach((path) => rmSync(path, { force: true })),
  };
}

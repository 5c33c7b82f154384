/** The paths that a confined command may write, may not write, and cannot see. */
import { homedir, tmpdir } from 'node:os';
import { type GitAccess, gitAccess } from './gitAccess';
import type { SandboxOptions } from './sandbox';
import { existsSync } from 'node:fs';
import { checkoutAt } from '../git/checkout';
import type { Unconfined } from '../process/confinement';
import { isInside, realPath } from '../workspace/files';
import { projectAt } from '../workspace/project';
import { userStateDir, allWorktreesDir, secretsDir } from '../workspace/userState';
import { configuredPath } from './configuredPath';
import { otherCaches, packageCaches } from './packages';

/** Real paths that exist. Where one lies within another, the inner one counts. */
export interface Access {
  write: string[];
  /** No setting opens these. */
  keep: string[];
  /** Read-only although a temporary folder or a cache holds them. */
  closed: string[];
  hidden: string[];
  finish?: () => void;
}

export async function accessFor(
  { project, mode, extra }: SandboxOptions,
  { cwd, grants }: Unconfined,
  credentials: readonly string[],
): Promise<Access> {
  const { root } = projectAt(cwd);
  const checkout = checkoutAt(root);
  const isLent = root === project.root;
  // The repository in one of Ralph's own worktrees is thrown away.
  const git: GitAccess =
    checkout && (mode === 'full' || isLent)
      ? await gitAccess(checkout, mode === 'files' || grants.usesGit === true)
      : { write: [], keep: [] };
  const users = isLent ? [] : [project.root, checkoutAt(project.root)?.commonDir];
  const shared =
    mode === 'files' ? [tmpdir(), '/tmp', '/var/tmp', process.env.XDG_RUNTIME_DIR, ...otherCaches()] : [];
  const named = extra.write.map((name) => configuredPath(project, name));
  const write = existing([
    root,
    ...shared,
    ...packageCaches(cwd),
    ...git.write,
    ...(grants.write ?? []),
    ...named,
  ]);
  const isInOpen = (path: string): boolean => write.some((each) => each !== path && isInside(each, path));
  return {
    write,
    keep: existing([...users, ...git.keep, ...(grants.keep ?? []), __dirname, userStateDir()]),
    closed: existing([homedir(), allWorktreesDir()]).filter(
      (path) => isInOpen(path) && !write.includes(path),
    ),
    hidden: existing([...credentials, secretsDir()]),
    finish: git.finish,
  };
}

function existing(paths: readonly (string | undefined)[]): string[] {
  return [...new Set(paths.flatMap((path) => (path && existsSync(path) ? realPath(path) : [])))];
}

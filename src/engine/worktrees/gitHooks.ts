/** Runs the user's git hooks in a worktree, as git would. */
import { join } from 'node:path';
import type { Checkout } from '../../git/checkout';
import { hooksIn, readGitConfig } from '../../git/config';
import { type LoggedResult, type RepoSession, runLogged } from '../session/session';
import type { AgentLog } from '../store/transcript';
import type { Worktree } from './worktree';

export type GitHook = 'post-checkout' | 'pre-commit' | 'prepare-commit-msg' | 'commit-msg' | 'post-commit';

// Through an alias the hook gets git's own shell and PATH, also on Windows.
const RUN_FILE = ['git', '-c', 'alias.ralph-hook=!f() { exec "$@"; }; f', 'ralph-hook'] as const;

/** The user's hooks: those in their folder, and those in git's config, as newer gits allow. */
export async function usersHooks(
  checkout: Checkout,
): Promise<{ inFolder: string[]; inConfig: string[]; has: (name: GitHook) => boolean }> {
  const { hooksDir, entries } = await readGitConfig(checkout);
  const inFolder = hooksIn(hooksDir);
  const inConfig = entries.flatMap(({ key, value }) => (/^hook\..*\.event$/.test(key) ? value : []));
  return { inFolder, inConfig, has: (name) => [...inFolder, ...inConfig].includes(name) };
}

/** Returns the result of a hook that refuses. */
export async function runGitHook(
  session: RepoSession,
  worktree: Worktree,
  log: AgentLog,
  name: GitHook,
  ...args: string[]
): Promise<LoggedResult | undefined> {
  const { inConfig, has } = await usersHooks(session.checkout);
  const folder = await worktree.hooksDir();
  if (!has(name) || !(inConfig.includes(name) || hooksIn(folder).includes(name))) return undefined;
  const result = await runLogged(session, log, {
    command: inConfig.includes(name)
      ? ['git', 'hook', 'run', name, '--', ...args]
      : [...RUN_FILE, join(folder, name), ...args],
    cwd: worktree.root,
    env: { ...worktree.env, RALPH_CHECKOUT: session.project.root, GIT_EDITOR: ':' },
    sparesDaemons: true,
    grants: { usesGit: true },
  });
  return result.exitCode === 0 ? undefined : result;
}

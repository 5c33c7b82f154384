/** Tears worktrees down, and removes them. */
import { existsSync, rmdirSync, rmSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { isSystemError, unlessSystemError } from '../../base/errors';
import { namesIn, statOf } from '../../git/workingFiles';
import { type RepoSession, runLogged } from '../session/session';
import { notice } from '../store/journal';
import { NO_LOG } from '../store/transcript';
import { allWorktreesFolders, stateFolderOf, worktreesIn } from './location';
import { readWorktreeState, statePathOf, type WorktreeState } from './state';

const UNUSED_MS = 14 * 24 * 60 * 60 * 1000;

/** What every command in a worktree gets, from its set-up to its teardown. */
export function worktreeEnvironment(root: string, { port }: WorktreeState): NodeJS.ProcessEnv {
  const name = `${basename(dirname(root))}-${basename(root)}`;
  return { RALPH_PORT: String(port), COMPOSE_PROJECT_NAME: `ralph-${name.replace(/[^a-z\d]+/g, '-')}` };
}

export async function removeWorktree(session: RepoSession, root: string): Promise<void> {
  const state = readWorktreeState(root);
  const cwd = join(root, state?.folder ?? '');
  if (state && existsSync(cwd)) {
    const env = { ...worktreeEnvironment(root, state), RALPH_CHECKOUT: state.checkout };
    const isOwn = state.checkout === session.project.root;
    for (const command of isOwn ? session.settings.worktree.teardown : state.teardown) {
      // Containers have to go after a stop too.
      const { exitCode } = await runLogged(session, NO_LOG, {
        command,
        cwd,
        env,
        signal: new AbortController().signal,
        timeoutSeconds: 120,
      });
      if (exitCode !== 0)
        notice(session, `"${command}" failed in ${root}, which Ralph has removed all the same.`);
    }
  }
  // The state goes first, so that a crash leaves nothing that passes for whole.
  for (const path of [stateFolderOf(root), root])
    await rm(path, { recursive: true, force: true, maxRetries: 3 });
}

/** Removes those of a checkout's worktrees that are spare. One that holds unsaved work never is. */
export async function removeWorktrees(
  session: RepoSession,
  folder: string,
  isSpare: (root: string) => boolean = () => true,
): Promise<void> {
  const all = worktreesIn(folder);
  for (const root of all.filter((each) => isSpare(each) && !readWorktreeState(each)?.holdsWork))
    await removeWorktree(session, root).catch((error: unknown) => {
      if (!isSystemError(error)) throw error;
      notice(session, `Ralph could not remove the worktree ${root}: ${error.message}`);
    });
  if (all.length === 0 || worktreesIn(folder).length > 0) return;
  for (const name of namesIn(folder, '').filter((each) => !each.endsWith('/')))
    rmSync(join(folder, name), { force: true });
  unlessSystemError(() => rmdirSync(folder));
}

/** Those of any project, since one that is abandoned never runs Ralph again. */
export async function removeUnusedWorktrees(session: RepoSession): Promise<void> {
  const isUnused = (root: string): boolean =>
    Date.now() - Number((statOf('', statePathOf(root)) ?? statOf('', root))?.mtimeMs ?? Date.now()) >
    UNUSED_MS;
  for (const folder of allWorktreesFolders()) await removeWorktrees(session, folder, isUnused);
}

/**
 * Runs the user's git hooks as `git commit` would. Ralph makes the commit itself, so that it can check what a hook
 * has changed before anything is committed, and move the branch only if nobody else has.
 */
import { join } from 'node:path';
import { hooksIn, readGitConfig } from '../../git/config';
import { readBytes, writeBytes } from '../../workspace/files';
import type { Transcript } from '../store/transcript';
import type { GitHooks } from './gitSetup';
import { programNotFound } from './programNotFound';
import { type RepoSession, runLogged } from './session';
import type { StoryCheckout } from './storyCheckout';

export type CommitHook = 'pre-commit' | 'prepare-commit-msg' | 'commit-msg' | 'post-commit';

// Through an alias the hook gets git's own shell and PATH, also on Windows.
const RUN_FILE = ['git', '-c', 'alias.ralph-hook=!f() { exec "$@"; }; f', 'ralph-hook'] as const;

export class CommitHooks {
  /** The program that the last hook could not find. */
  missingProgram?: string;

  private constructor(
    private readonly session: RepoSession,
    private readonly root: string,
    private readonly files: GitHooks,
    /** The events of hooks that are defined in git's config, as newer gits allow. */
    private readonly configured: string[],
    private readonly log: Transcript,
  ) {}

  static async of(session: RepoSession, checkout: StoryCheckout, log: Transcript): Promise<CommitHooks> {
    const { hooksDir, values } = await readGitConfig(checkout.record.checkout);
    const { dir, names } = checkout.hooks ?? { dir: hooksDir, names: hooksIn(hooksDir) };
    const configured = [...values].filter(([key]) => /^hook\..*\.event$/.test(key)).map(([, event]) => event);
    return new CommitHooks(
      session,
      checkout.root,
      { dir, names: hooksIn(dir).filter((name) => names.includes(name)) },
      configured,
      log,
    );
  }

  get areAbsent(): boolean {
    return this.files.names.length + this.configured.length === 0;
  }

  has(name: CommitHook): boolean {
    return this.files.names.includes(name) || this.configured.includes(name);
  }

  /** A hook that names `.git/COMMIT_EDITMSG` itself cannot work in a worktree, so the user's checkout has the last word. */
  async refusalOfMessage(index: string, file: string): Promise<string | undefined> {
    const refusal = await this.refusal('commit-msg', index, file);
    const { root, gitDir } = this.session.checkout;
    if (root === this.root || !refusal?.includes('COMMIT_EDITMSG')) return refusal;

    const usersFile = join(gitDir, 'COMMIT_EDITMSG');
    const usersMessage = readBytes(usersFile);
    writeBytes(usersFile, readBytes(file));
    try {
      const atHome = new CommitHooks(this.session, root, this.files, this.configured, this.log);
      return await atHome.refusal('commit-msg', index, usersFile);
    } finally {
      writeBytes(file, readBytes(usersFile));
      writeBytes(usersFile, usersMessage);
    }
  }

  /** Returns the output of a hook that refuses. */
  async refusal(name: CommitHook, index: string | undefined, ...args: string[]): Promise<string | undefined> {
    if (!this.has(name)) return undefined;
    const command = this.configured.includes(name)
      ? (['git', 'hook', 'run', name, '--', ...args] as const)
      : ([...RUN_FILE, join(this.files.dir, name), ...args] as const);
    const env = { GIT_INDEX_FILE: index, GIT_EDITOR: ':' };
    const result = await runLogged(this.session, this.log, {
      command,
      cwd: this.root,
      env,
      sparesDaemons: true,
      grants: { usesGit: true },
    });
    this.missingProgram = programNotFound(result);
    return result.exitCode === 0 ? undefined : result.excerpt;
  }
}

/**
 * Runs the user's git hooks as `git commit` would. Ralph makes the commit itself, so that it can check what a hook
 * has changed before anything is committed, and move the branch only if nobody else has.
 */
import { join } from 'node:path';
import { hooksIn, readGitConfig } from '../../git/config';
import type { Transcript } from '../store/transcript';
import type { GitHooks } from './gitSetup';
import { type RepoSession, runLogged } from './session';
import type { StoryCheckout } from './storyCheckout';

export type CommitHook = 'pre-commit' | 'prepare-commit-msg' | 'commit-msg' | 'post-commit';

// Through an alias the hook gets git's own shell and PATH, also on Windows.
const RUN_FILE = ['git', '-c', 'alias.ralph-hook=!f() { exec "$@"; }; f', 'ralph-hook'] as const;

export class CommitHooks {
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

  /** Returns the output of a hook that refuses. */
  async refusal(name: CommitHook, index: string | undefined, ...args: string[]): Promise<string | undefined> {
    if (!this.has(name)) return undefined;
    const command = this.configured.includes(name)
      ? (['git', 'hook', 'run', name, '--', ...args] as const)
      : ([...RUN_FILE, join(this.files.dir, name), ...args] as const);
    const env = { GIT_INDEX_FILE: index, GIT_EDITOR: ':' };
    const { exitCode, output } = await runLogged(this.session, this.log, {
      command,
      cwd: this.root,
      env,
      sparesDaemons: true,
    });
    return exitCode === 0 ? undefined : output;
  }
}

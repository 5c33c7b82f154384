/** The everyday commands that Ralph runs for the user, through simple-git. */
import { type SimpleGit, simpleGit } from 'simple-git';
import { git, GitError, gitStopSignal, unlessRefused } from './git';
import { nulJoined } from './paths';
import { gitEnvironment } from './pinnedSettings';

function porcelain(root: string, command: string): SimpleGit {
  const env = gitEnvironment();
  return simpleGit({
    baseDir: root,
    abort: gitStopSignal(),
    // It would drop the user's own GIT_* settings, and pass a silent refusal as success.
    allowEnvironment: Object.keys(env),
    unsafe: { allowAbbreviatedOptions: true, allowUnsafeConfigEnvCount: true },
    errors: (error, { exitCode, stdErr, stdOut }) =>
      exitCode === 0 ? error : new GitError([command], Buffer.concat([...stdErr, ...stdOut]).toString()),
  }).env(env);
}

export async function initRepository(root: string): Promise<void> {
  await porcelain(root, 'init').init();
}

export async function hasIdentity(root: string): Promise<boolean> {
  const idents = ['GIT_AUTHOR_IDENT', 'GIT_COMMITTER_IDENT'].map((name) =>
    unlessRefused(git(root, ['var', name])),
  );
  return (await Promise.all(idents)).every(Boolean);
}

export async function commitPaths(root: string, paths: readonly string[], message: string): Promise<void> {
  await git(root, ['update-index', '--add', '--remove', '-z', '--stdin'], { input: nulJoined(paths) });
  await porcelain(root, 'commit').commit(message, ['--allow-empty']);
}

/** The everyday commands that Ralph runs for the person, through simple-git. */
import { type SimpleGit, simpleGit } from 'simple-git';
import { git, GitError, gitEnvironment, nulJoined, unlessRefused } from './git';
import { resolveCommit } from './history';

function porcelain(root: string, command: string): SimpleGit {
  const env = gitEnvironment();
  return simpleGit({
    baseDir: root,
    // It would drop the person's own GIT_* settings, and pass a silent refusal as success.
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

export async function currentBranch(root: string): Promise<string | undefined> {
  return (await unlessRefused(git(root, ['symbolic-ref', '--quiet', 'HEAD'])))?.replace('refs/heads/', '');
}

export function branchTip(root: string, branch: string): Promise<string | undefined> {
  return resolveCommit(root, `refs/heads/${branch}`);
}

/** Why git could not create this branch: `ralph/auth` cannot stand beside a branch `ralph`. */
export async function clashingBranch(root: string, branch: string): Promise<string | undefined> {
  const names = (await git(root, ['for-each-ref', '--format=%(refname:lstrip=2)', 'refs/heads'])).split('\n');
  return names.find((name) => branch.startsWith(`${name}/`) || name.startsWith(`${branch}/`));
}

/** A branch that does not exist yet starts at the current commit. */
export async function switchBranch(root: string, branch: string): Promise<void> {
  const target = (await branchTip(root, branch)) ? ['--no-guess', branch] : ['--create', branch];
  await git(root, ['switch', '--no-overwrite-ignore', ...target]);
}

export async function commitPaths(root: string, paths: readonly string[], message: string): Promise<void> {
  await git(root, ['update-index', '--add', '--remove', '-z', '--stdin'], { input: nulJoined(paths) });
  await porcelain(root, 'commit').commit(message, ['--allow-empty']);
}

export async function stashPaths(root: string, paths: readonly string[], message: string): Promise<void> {
  const pathspecs = paths.map((path) => `:(literal)${path}`);
  await porcelain(root, 'stash').stash([
    'push',
    '--include-untracked',
    '--message',
    message,
    '--',
    ...pathspecs,
  ]);
}

/** The folder in which a branch is checked out, if it is. */
export async function checkoutOf(root: string, branch: string): Promise<string | undefined> {
  const entries = (await git(root, ['worktree', 'list', '--porcelain'])).split('\n\n');
  const entry = entries.find((each) => each.split('\n').includes(`branch refs/heads/${branch}`));
  return entry && /^worktree (.+)$/m.exec(entry)?.[1];
}

export async function pushBranch(root: string, remote: string, branch: string): Promise<void> {
  await porcelain(root, 'push').push(remote, `refs/heads/${branch}`, ['--set-upstream']);
}

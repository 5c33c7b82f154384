/** Finds, makes and moves branches. */
import { numbered } from '../base/text';
import { git, unlessRefused } from './git';
import { resolveCommit } from './history';

/** The name, or the name with a number after it where that is taken. */
export async function freeBranch(
  root: string,
  wanted: string,
  taken: readonly string[] = [],
): Promise<string> {
  // No branch can stand beneath another, as `ralph/x` would beneath `ralph`.
  const clash = await clashingBranch(root, wanted);
  const base = clash && wanted.startsWith(`${clash}/`) ? wanted.replaceAll('/', '-') : wanted;
  for (let suffix = 1; ; suffix++) {
    const name = numbered(base, suffix);
    if (!taken.includes(name) && !(await branchTip(root, name)) && !(await clashingBranch(root, name)))
      return name;
  }
}

/** For a branch that is checked out nowhere. False if it is no longer at `from`; '' means that it is new. */
export async function moveBranch(
  root: string,
  branch: string,
  from: string,
  to: string,
  message = 'ralph',
): Promise<boolean> {
  const args = ['update-ref', '-m', message, `refs/heads/${branch}`, to, from];
  return (await unlessRefused(git(root, args))) !== undefined;
}

/** Newest first. */
export async function reflogOf(root: string, ref: string): Promise<{ commit: string; message: string }[]> {
  const log = await unlessRefused(
    git(root, ['log', '--walk-reflogs', '-2000', '--format=%H %gs', ref, '--']),
  );
  return Array.from(log?.matchAll(/^(\w+) (.*)/gm) ?? [], ([, commit = '', message = '']) => ({
    commit,
    message,
  }));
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

export async function switchBranch(root: string, branch: string): Promise<void> {
  await git(root, ['switch', '--no-overwrite-ignore', '--no-guess', branch]);
}

/** The folder in which a branch is checked out, if it is. */
export async function checkoutOf(root: string, branch: string): Promise<string | undefined> {
  const entries = (await git(root, ['worktree', 'list', '--porcelain'])).split('\n\n');
  const entry = entries.find((each) => each.split('\n').includes(`branch refs/heads/${branch}`));
  return entry && /^worktree (.+)$/m.exec(entry)?.[1];
}

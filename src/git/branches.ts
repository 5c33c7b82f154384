/** Finds, makes and moves branches, without losing what the user has in the checkout that holds one. */
import { numbered } from '../base/text';
import { git, unlessRefused } from './git';
import { changesIn, isAncestor, resolveCommit } from './history';
import { readStatus } from './status';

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
export async function moveBranch(root: string, branch: string, from: string, to: string): Promise<boolean> {
  return (
    (await unlessRefused(git(root, ['update-ref', '-m', 'ralph', `refs/heads/${branch}`, to, from]))) !==
    undefined
  );
}

/** False, with nothing changed, if HEAD has moved on or an edit is in the way. */
export async function fastForward(root: string, branch: string, to: string): Promise<boolean> {
  // A branch's own merge options could make this a squash.
  const env = { RALPH_NOTHING: '' };
  const args = [
    `--config-env=branch.${branch}.mergeOptions=RALPH_NOTHING`,
    'merge',
    '--ff-only',
    '--quiet',
    '--no-overwrite-ignore',
    to,
  ];
  return (await unlessRefused(git(root, args, { env }))) !== undefined;
}

/** Like `fastForward`, but these paths stay in the working tree as they are, edited or not. */
export async function fastForwardAround(
  root: string,
  branch: string,
  to: string,
  paths: readonly string[],
): Promise<boolean> {
  if (paths.length === 0) return false;
  // Git leaves a file alone whose entry in the index is the incoming one already.
  await stageFrom(root, to, paths);
  if (await fastForward(root, branch, to)) return true;
  await stageFrom(root, 'HEAD', paths);
  return false;
}

export async function stageFrom(root: string, commit: string, paths: readonly string[]): Promise<void> {
  if (paths.length > 0) await git(root, ['--literal-pathspecs', 'reset', '-q', commit, '--', ...paths]);
}

/** The edited, untracked or ignored files that moving to this commit would overwrite. */
export async function pathsInTheWay(root: string, to: string): Promise<string[]> {
  const { staged, unstaged, ignored } = await readStatus(root);
  const edited = new Set([...[...staged, ...unstaged].map(({ path }) => path), ...ignored]);
  return (await changesIn(root, { from: 'HEAD', to }))
    .map(({ path }) => path)
    .filter((path) => edited.has(path));
}

/** Puts the checkout on a new branch at its commit. No file changes. */
export async function enterBranch(root: string, branch: string): Promise<void> {
  await git(root, ['update-ref', `refs/heads/${branch}`, 'HEAD', '']);
  await git(root, ['symbolic-ref', 'HEAD', `refs/heads/${branch}`]);
}

/** Merges a side branch back by fast-forward, returns to the target and deletes the side. It can be repeated. */
export async function leaveBranch(
  root: string,
  side: string,
  target: string,
): Promise<'left' | 'elsewhere' | 'diverged'> {
  const [current, sideTip, targetTip] = await Promise.all([
    currentBranch(root),
    branchTip(root, side),
    branchTip(root, target),
  ]);
  if (current !== side && current !== target) return 'elsewhere';
  if (!sideTip) return 'left';
  if (current === side) {
    const isBehind = targetTip !== undefined && (await isAncestor(root, targetTip, sideTip));
    if (!isBehind || !(await moveBranch(root, target, targetTip, sideTip))) return 'diverged';
    await git(root, ['symbolic-ref', 'HEAD', `refs/heads/${target}`]);
  }
  if (await isAncestor(root, sideTip, 'HEAD'))
    await git(root, ['update-ref', '-d', `refs/heads/${side}`, sideTip]);
  return 'left';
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
  await git(root, ['switch', '--no-overwrite-ignore', '--no-guess', branch], { settings: 'with-hooks' });
}

/** The folder in which a branch is checked out, if it is. */
export async function checkoutOf(root: string, branch: string): Promise<string | undefined> {
  const entries = (await git(root, ['worktree', 'list', '--porcelain'])).split('\n\n');
  const entry = entries.find((each) => each.split('\n').includes(`branch refs/heads/${branch}`));
  return entry && /^worktree (.+)$/m.exec(entry)?.[1];
}

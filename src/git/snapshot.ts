/** Records a working tree in a private index, so that the user's own index and HEAD are not touched. */
import { copyFileSync, mkdirSync, rmdirSync, rmSync, statSync, utimesSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { RalphError, unlessSystemError } from '../base/errors';
import type { Checkout } from './checkout';
import { git, nulJoined } from './git';
import { type Change, ignoredMatcher, readStatus } from './status';

/** Plain data, so that it can be stored and taken up again after a stop or a crash. */
export interface Snapshot {
  head: string;
  branch?: string;
  /** The working tree: a tree, or `head` itself when nothing was uncommitted. */
  tree: string;
  /** The private index that holds `tree`. */
  index: string;
  /** Paths in which `tree` differs from `head`. */
  uncommitted: string[];
  /** Every path that git has ignored at any look so far. */
  ignored: string[];
  nested: string[];
}

export interface Difference {
  head?: string;
  branch?: string;
  changes: Change[];
  nested: string[];
}

function copyIndex(from: string, to: string): void {
  mkdirSync(dirname(to), { recursive: true });
  // A lock here is from a git of ours that was killed.
  for (const stale of [to, `${to}.lock`]) rmSync(stale, { force: true });
  const stats = statSync(from, { throwIfNoEntry: false });
  if (!stats) return;
  copyFileSync(from, to);
  // Git trusts an entry only if it is older than the index. A fresh time would hide same-second edits.
  utimesSync(to, stats.atime, Math.floor(stats.mtimeMs / 1000));
}

/** Makes an index agree with the working tree in these paths. */
export async function stage(root: string, index: string, changes: readonly Change[]): Promise<void> {
  const paths = (isDeleted: boolean): string =>
    nulJoined(changes.filter(({ kind }) => (kind === 'deleted') === isDeleted).map(({ path }) => path));
  if (paths(true))
    await git(root, ['update-index', '--force-remove', '-z', '--stdin'], { index, input: paths(true) });
  if (paths(false))
    await git(root, ['update-index', '--add', '--remove', '--replace', '-z', '--stdin'], {
      index,
      input: paths(false),
    });
}

export async function takeSnapshot(
  checkout: Checkout,
  index: string,
  ignoredBefore: readonly string[] = [],
): Promise<Snapshot> {
  copyIndex(join(checkout.gitDir, 'index'), index);
  const status = await readStatus(checkout.root, index);
  const { head, branch, nested } = status;
  if (!head) throw new RalphError('This branch has no commit yet. Make one, then try again.');
  const ignored = [...new Set([...ignoredBefore, ...status.ignored])];
  const changes = withoutIgnored(status.unstaged, ignored);
  const uncommitted = [...new Set([...status.staged, ...changes].map(({ path }) => path))];
  await stage(checkout.root, index, changes);
  const tree = uncommitted.length > 0 ? await git(checkout.root, ['write-tree'], { index }) : head;
  return { head, branch, tree, index, uncommitted, ignored, nested };
}

function withoutIgnored(changes: Change[], ignored: readonly string[]): Change[] {
  const isIgnored = ignoredMatcher(ignored);
  return changes.filter(({ path, kind }) => kind !== 'added' || !isIgnored(path));
}

/** What is different now. Adds to `snapshot.ignored` whatever git has begun to ignore. */
export async function changesSince(root: string, snapshot: Snapshot): Promise<Difference> {
  const { head, branch, unstaged, ignored, nested } = await readStatus(root, snapshot.index);
  snapshot.ignored = [...new Set([...snapshot.ignored, ...ignored])];
  const isIgnored = ignoredMatcher(snapshot.ignored);
  const fresh = nested.filter((path) => !snapshot.nested.includes(path) && !isIgnored(path));
  return { head, branch, changes: withoutIgnored(unstaged, snapshot.ignored), nested: fresh };
}

/** A scratch index that holds `base`, by default the snapshot, with these changes on top. */
export async function indexWith(
  root: string,
  snapshot: Snapshot,
  changes: readonly Change[],
  base = snapshot.tree,
): Promise<string> {
  const index = `${snapshot.index}.scratch`;
  copyIndex(snapshot.index, index);
  if (base !== snapshot.tree) await git(root, ['read-tree', '--reset', base], { index });
  await stage(root, index, changes);
  return index;
}

export async function treeWith(
  root: string,
  snapshot: Snapshot,
  changes: readonly Change[],
): Promise<string> {
  return git(root, ['write-tree'], { index: await indexWith(root, snapshot, changes) });
}

/** Takes these changes back. The caller has kept them first. */
export async function restore(root: string, snapshot: Snapshot, changes: readonly Change[]): Promise<void> {
  for (const { path } of changes.filter(({ kind }) => kind === 'added')) removeWithEmptyFolders(root, path);
  const input = nulJoined(changes.filter(({ kind }) => kind !== 'added').map(({ path }) => path));
  if (input)
    await git(root, ['checkout-index', '--force', '-z', '--stdin'], { index: snapshot.index, input });
}

function removeWithEmptyFolders(root: string, path: string): void {
  rmSync(join(root, path), { force: true });
  // The first folder that still holds something ends the climb.
  unlessSystemError(() => {
    for (let folder = dirname(path); folder !== '.'; folder = dirname(folder)) rmdirSync(join(root, folder));
  });
}

/** Takes these changes as having been there before the snapshot. */
export async function absorb(root: string, snapshot: Snapshot, changes: readonly Change[]): Promise<void> {
  if (changes.length === 0) return;
  await stage(root, snapshot.index, changes);
  snapshot.tree = await git(root, ['write-tree'], { index: snapshot.index });
  snapshot.uncommitted.push(...changes.map(({ path }) => path));
}

/** Moves a snapshot onto a newer commit. It takes these paths from there, and keeps the rest as it was. */
export async function advance(
  root: string,
  snapshot: Snapshot,
  head: string,
  paths: readonly string[],
): Promise<void> {
  const { index } = snapshot;
  if (paths.length > 0) {
    const args = [
      '--literal-pathspecs',
      'reset',
      '-q',
      head,
      '--pathspec-from-file=-',
      '--pathspec-file-nul',
    ];
    await git(root, args, { index, input: nulJoined(paths) });
  }
  snapshot.head = head;
  snapshot.tree = await git(root, ['write-tree'], { index });
  snapshot.uncommitted = snapshot.uncommitted.filter((path) => !paths.includes(path));
}

/** Resets the checkout's own index to HEAD, but for what the user may have staged in `except`. */
export async function resetIndex(root: string, except: readonly string[]): Promise<void> {
  if (except.length === 0) {
    await git(root, ['reset', '-q']);
    return;
  }
  const input = nulJoined(['.', ...except.map((path) => `:(exclude,literal)${path}`)]);
  await git(root, ['reset', '-q', '--pathspec-from-file=-', '--pathspec-file-nul'], { input });
}

/** Records a working tree in a private index, so that the user's own index and HEAD are not touched. */
import { createHash } from 'node:crypto';
import { join, posix } from 'node:path';
import { RalphError } from '../base/errors';
import { caseRenames } from './caseRenames';
import type { Checkout } from './checkout';
import { overlookedModes, recordExecutableBits, SEEING_BITS } from './executableBits';
import { git, unlessRefused } from './git';
import { copyIndex, stage, stagedEntries, writeEntries, writeTree } from './indexFile';
import { hiddenEntries, indexStamp } from './ownIndex';
import { nulJoined } from './paths';
import { type Change, ignoredMatcher, readStatus, uncommittedPaths } from './status';
import { namesIn, removeEntries, stampOf, statOf } from './workingFiles';

/** Plain data, so that it can be stored and taken up again after a stop or a crash. */
export interface Snapshot {
  head: string;
  branch?: string;
  /** The working tree: a tree, or `head` itself when nothing was uncommitted. */
  tree: string;
  /** The private index that holds `tree`. */
  index: string;
  /** Paths in which `tree`, or the user's index, differs from `head`. */
  uncommitted: string[];
  /** Every path that git has ignored at any look so far. */
  ignored: string[];
  /** Nested repositories, and submodules that were changed or not checked out. */
  nested: string[];
  /** How each of those stood. */
  nestedStates?: Record<string, string>;
  /** Tracked files that the user has told git not to look at. */
  flagged?: string[];
  /** With `core.fileMode` off: the files whose executable bit was not git's already. */
  overlookedModes?: string[];
  /** Where git ignores letter case: the paths that had another spelling on disk already. */
  misspelled?: string[];
  /** How the user's index stood. */
  indexStamp?: string;
}

/** The ref that a commit on top of the snapshot moves. */
export function branchRefOf({ branch }: Snapshot): string {
  return branch ? `refs/heads/${branch}` : 'HEAD';
}

export interface Difference {
  head?: string;
  branch?: string;
  changes: Change[];
  /** What git ignores now. Folders end in a slash. */
  ignored: string[];
  /** Untracked files that git does not ignore, but that count as ignored. */
  withheld: string[];
  /** Submodules and nested repositories that have changed. */
  nested: string[];
}

export async function takeSnapshot(
  checkout: Checkout,
  index: string,
  ignoredBefore: readonly string[] = [],
): Promise<{ snapshot: Snapshot } & Pick<Difference, 'ignored' | 'withheld'>> {
  const { root } = checkout;
  const stamp = indexStamp(checkout);
  copyIndex(join(checkout.gitDir, 'index'), index);
  const [status, { flagged, submodules }] = await Promise.all([
    readStatus(root, index),
    hiddenEntries(checkout),
  ]);
  const { head, branch } = status;
  if (!head) throw new RalphError('This branch has no commit yet. Make one, then try again.');
  const ignored = [...new Set([...ignoredBefore, ...status.ignored])];
  const { changes, withheld } = withoutIgnored(status.unstaged, ignored);
  const uncommitted = [...new Set([...status.staged, ...changes].map(({ path }) => path))];
  await stage(root, index, changes);
  const tree = uncommitted.length > 0 ? await writeTree(root, index) : head;
  const nested = [...new Set([...status.nested, ...submodules.filter((path) => !isCheckedOut(root, path))])];
  const nestedStates = Object.fromEntries(
    await Promise.all(nested.map(async (path) => [path, await nestedState(root, path)] as const)),
  );
  // A sparse checkout flags every file that it leaves out.
  const present = flagged.filter((path) => statOf(root, path));
  return {
    snapshot: {
      head,
      branch,
      tree,
      index,
      uncommitted,
      ignored,
      nested,
      nestedStates,
      flagged: present,
      overlookedModes: await overlookedModes(checkout, index),
      misspelled: [...(await caseRenames(checkout, index)).keys()],
      indexStamp: stamp,
    },
    ignored: status.ignored,
    withheld,
  };
}

function withoutIgnored(
  unstaged: Change[],
  ignored: readonly string[],
): Pick<Difference, 'changes' | 'withheld'> {
  const isIgnored = ignoredMatcher(ignored);
  const isWithheld = ({ path, kind }: Change): boolean => kind === 'added' && isIgnored(path);
  return {
    changes: unstaged.filter((change) => !isWithheld(change)),
    withheld: unstaged.filter(isWithheld).map(({ path }) => path),
  };
}

function isCheckedOut(root: string, submodule: string): boolean {
  return statOf(root, posix.join(submodule, '.git')) !== undefined;
}

/** Git shows nothing in the folder of a submodule that is not checked out, as in a new worktree. */
async function nestedState(root: string, path: string): Promise<string> {
  if (!isCheckedOut(root, path)) return namesIn(root, path).join('/');
  const inner = join(root, path);
  const status = await unlessRefused(readStatus(inner));
  const files = status ? uncommittedPaths(status).map((each) => [each, stampOf(inner, each)]) : [];
  return createHash('sha1')
    .update(JSON.stringify([status?.head, files]))
    .digest('hex');
}

/** What is different now. Adds to `snapshot.ignored` whatever git has begun to ignore. */
export async function changesSince(checkout: Checkout, snapshot: Snapshot): Promise<Difference> {
  const { root } = checkout;
  const { head, branch, unstaged: seen, ignored, nested: found } = await readStatus(root, snapshot.index);
  const renames = await caseRenames(checkout, snapshot.index);
  for (const path of snapshot.misspelled ?? []) renames.delete(path);
  const renamed = new Set([...renames].flat());
  const unstaged = seen.filter(({ path }) => !renamed.has(path));
  for (const [from, to] of renames)
    unstaged.push({ path: from, kind: 'deleted' }, { path: to, kind: 'added' });
  if (snapshot.overlookedModes) {
    const known = new Set([...snapshot.overlookedModes, ...unstaged.map(({ path }) => path)]);
    for (const path of (await overlookedModes(checkout, snapshot.index)) ?? [])
      if (!known.has(path)) unstaged.push({ path, kind: 'modified' });
  }
  snapshot.ignored = [...new Set([...snapshot.ignored, ...ignored])];
  const isIgnored = ignoredMatcher(snapshot.ignored);
  const nested: string[] = [];
  for (const path of new Set([...found, ...snapshot.nested.filter((each) => !isCheckedOut(root, each))])) {
    const before = snapshot.nestedStates?.[path];
    const isSame =
      before === undefined
        ? snapshot.nested.includes(path)
        : !statOf(root, path) || before === (await nestedState(root, path));
    if (!isSame && !isIgnored(path)) nested.push(path);
  }
  return { head, branch, ignored, nested, ...withoutIgnored(unstaged, snapshot.ignored) };
}

/** A copy of the snapshot's index, with these changes on top. */
export async function indexWith(
  root: string,
  snapshot: Snapshot,
  changes: readonly Change[],
): Promise<string> {
  const index = `${snapshot.index}.scratch`;
  copyIndex(snapshot.index, index);
  await stageOnto(root, snapshot, index, changes);
  return index;
}

/** Stages changes since the snapshot in a copy of its index. */
export async function stageOnto(
  root: string,
  snapshot: Snapshot,
  index: string,
  changes: readonly Change[],
): Promise<void> {
  await stage(root, index, changes);
  if (!snapshot.overlookedModes) return;
  const usersOwn = new Set(snapshot.overlookedModes);
  await recordExecutableBits(
    root,
    index,
    changes.filter(({ path, kind }) => kind !== 'deleted' && !usersOwn.has(path)).map(({ path }) => path),
  );
}

export async function treeWith(
  root: string,
  snapshot: Snapshot,
  changes: readonly Change[],
): Promise<string> {
  return writeTree(root, await indexWith(root, snapshot, changes));
}

/** Takes these changes back to what an index holds. The caller has kept them first. */
export async function restore(root: string, index: string, changes: readonly Change[]): Promise<void> {
  removeEntries(
    root,
    changes.filter(({ kind }) => kind === 'added').map(({ path }) => path),
  );
  const input = nulJoined(changes.filter(({ kind }) => kind !== 'added').map(({ path }) => path));
  if (input)
    await git(root, [...SEEING_BITS, 'checkout-index', '--force', '-z', '--stdin'], { index, input });
}

/** Moves a snapshot onto a newer commit. It takes these paths from there, and keeps the rest as it was. */
export async function advance(
  root: string,
  snapshot: Snapshot,
  head: string,
  paths: ReadonlySet<string>,
): Promise<void> {
  const { index } = snapshot;
  const differing = (await stagedEntries(root, head, index)).filter(({ before }) => paths.has(before.path));
  await writeEntries(
    root,
    index,
    differing.map(({ before }) => before),
  );
  snapshot.head = head;
  snapshot.tree = await writeTree(root, index);
  snapshot.uncommitted = snapshot.uncommitted.filter((path) => !paths.has(path));
}

/** Writes the snapshot's index anew from its tree, since the one on disk may be damaged. */
export async function rebuildIndex({ root, gitDir }: Checkout, { index, tree }: Snapshot): Promise<void> {
  copyIndex(join(gitDir, 'index'), index);
  await git(root, ['read-tree', '--reset', tree], { index });
}

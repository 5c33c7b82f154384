/**
 * Moves a branch forward, with the files of the checkout that is on it. `git merge --ff-only` would move whichever
 * branch is checked out by then, and overwrite ignored files. So this holds the index's lock, as `git commit` does.
 */
import { rmSync, writeFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import * as z from 'zod/mini';
import { codeOf } from '../base/errors';
import { tryParseJson } from '../base/json';
import { listed } from '../base/text';
import { fingerprint, readBytes, readText, writeIfChanged, writeState } from '../workspace/files';
import { renameFile } from '../workspace/rename';
import { type Checkout, checkoutAt, isBranchHeld } from './checkout';
import { git, GitError, unlessRefused } from './git';
import { type Range, resolveCommit } from './history';
import { copyIndex, writeEntries } from './indexFile';
import { nulSplit } from './paths';
import { readStatus, uncommittedPaths } from './status';
import { changesIn, type EntryChange, SUBMODULE_MODE } from './trees';
import { namesIn, statOf } from './workingFiles';
import { operationInProgress } from './operations';

const text = z.string();

const moveSchema = z.object({
  /** The checkout that is on the branch. If none is, the user's, which must not switch to it just then. */
  root: text,
  /** `HEAD` where that is on no branch. */
  ref: text,
  from: text,
  to: text,
  /** For the reflog. */
  message: text,
  /** A ref that is to hold the commit too, and that exists only once the branch has moved. */
  alsoAt: z.optional(text),
  /** Files that are never in the way. Each gets the bytes `now`, unless it has been edited since it `was` read. */
  own: z.array(z.object({ path: text, was: z.optional(text), now: text })),
});

export type Move = z.output<typeof moveSchema>;

/** `stale`: the branch is no longer at `from`. `busy`: another git command is at work. Nothing has changed then. */
export type MoveResult = { is: 'moved' | 'stale' | 'busy' } | { is: 'blocked'; by: string };

// What the lock file holds, so that one which a crash has left is known to be Ralph's.
const LOCK_MARK = 'Ralph is moving a branch.\n';

function lockOf({ gitDir }: Checkout): string {
  return join(gitDir, 'index.lock');
}

/** The git commands that somebody else is running in the checkout. */
export interface OtherGit {
  isAtWork: () => boolean;
  untilSwitched: () => Promise<void>;
}

/** `record` is a file from which `finishFastForward` can go on. */
export async function fastForward(record: string, move: Move, otherGit: OtherGit): Promise<MoveResult> {
  const checkout = checkoutAt(move.root);
  if (!checkout) return { is: 'blocked', by: `the missing checkout ${move.root}` };
  // Even a moment's lock would break off a merge, or keep a rebase from applying its stash.
  if (otherGit.isAtWork()) return { is: 'busy' };
  writeState(record, JSON.stringify(move));
  try {
    writeFileSync(lockOf(checkout), LOCK_MARK, { flag: 'wx' });
  } catch (error) {
    rmSync(record);
    if (codeOf(error) === 'EEXIST') return { is: 'busy' };
    throw error;
  }
  try {
    if (otherGit.isAtWork()) return { is: 'busy' };
    return await moveUnderLock(checkout, move, `${record}.index`, { otherGit });
  } finally {
    for (const path of [lockOf(checkout), record]) rmSync(path, { force: true });
  }
}

/** Finishes a move that a crash has cut short, and gives the user their index back. */
export async function finishFastForward(record: string): Promise<void> {
  const move = moveSchema.safeParse(tryParseJson(readText(record) ?? '')).data;
  const checkout = move && checkoutAt(move.root);
  if (checkout && readText(lockOf(checkout)) === LOCK_MARK)
    await moveUnderLock(checkout, move, `${record}.index`, { isRepeat: true }).finally(() =>
      rmSync(lockOf(checkout), { force: true }),
    );
  rmSync(record, { force: true });
}

async function moveUnderLock(
  checkout: Checkout,
  move: Move,
  index: string,
  { isRepeat = false, otherGit }: { isRepeat?: boolean; otherGit?: OtherGit },
): Promise<MoveResult> {
  const { root, gitDir } = checkout;
  const { ref, from, to } = move;
  const [head, changes] = await Promise.all([
    unlessRefused(git(root, ['rev-parse', 'HEAD', '--symbolic-full-name', 'HEAD'])),
    changesIn(root, move),
  ]);
  const [tip, headRef] = head?.split('\n') ?? [];
  if (isBranchHeld(checkout, ref.replace('refs/heads/', '')))
    return { is: 'blocked', by: 'your rebase or bisect' };
  if (headRef !== ref && ref === 'HEAD') return { is: 'blocked', by: 'your switch to a branch' };
  if (headRef !== ref) return { is: (await moveRefs(move)) ? 'moved' : 'stale' };

  const operation = await operationInProgress(checkout);
  if (operation) return { is: 'blocked', by: `your ${operation}` };
  if (tip !== from && !(isRepeat && tip === to)) return { is: 'stale' };

  copyIndex(join(gitDir, 'index'), index);
  const own = move.own.map(({ path }) => path);
  const inTheWay = await moveFiles(root, index, move, changes, own);
  if (inTheWay)
    return {
      is: 'blocked',
      by: `your uncommitted ${listed(inTheWay) || `changes to ${listed(changes.map(({ path }) => path).filter((path) => !own.includes(path)))}`}`,
    };
  const hasMoved = (tip === to && isRepeat) || (await moveRefs(move));
  // `git switch -c` needs no lock, and may have left the branch at its old commit.
  await otherGit?.untilSwitched();
  if (!hasMoved || (await resolveCommit(root, 'HEAD')) !== to) {
    const back = { from: to, to: from };
    await moveFiles(root, index, back, await changesIn(root, back), own);
    return { is: hasMoved ? 'moved' : 'stale' };
  }
  renameFile(index, join(gitDir, 'index'));
  for (const { path, was, now } of move.own)
    if (fingerprint(readBytes(join(root, path))) === was)
      writeIfChanged(join(root, path), Buffer.from(now, 'base64'));
  return { is: 'moved' };
}

/** For a branch that nobody has checked out. False if it is no longer at `from`. */
export async function moveRefs({ root, ref, from, to, message, alsoAt }: Move): Promise<boolean> {
  const input = `update ${ref} ${to} ${from}\n${alsoAt ? `update ${alsoAt} ${to}\n` : ''}`;
  try {
    await git(root, ['update-ref', '-m', message, '--no-deref', '--stdin'], { input });
    return true;
  } catch (error) {
    if (!(error instanceof GitError) || (await resolveCommit(root, ref)) === from) throw error;
    return false;
  }
}

/** Takes the files and `index` from one commit to another. Returns what is in the way, with no file changed. */
export async function moveFiles(
  root: string,
  index: string,
  { from, to }: Range,
  changes: readonly EntryChange[],
  leftAlone: readonly string[] = [],
): Promise<string[] | undefined> {
  // Git leaves a file alone whose entry in the index is the incoming one already.
  const accept = (some: readonly EntryChange[]): Promise<void> =>
    writeEntries(
      root,
      index,
      some.map(({ after }) => after),
    );
  const moves = async (): Promise<boolean> =>
    (await unlessRefused(git(root, ['read-tree', '-m', '-u', from, to], { index }))) !== undefined;
  const others = changes.filter(({ path }) => !leftAlone.includes(path));
  await accept(changes.filter(({ path }) => leftAlone.includes(path)));
  if (untrackedInTheWay(root, others).length === 0 && (await moves())) return undefined;

  // A file may only have been touched, or be the incoming one already, as after a power cut.
  const differing = await differingFiles(root, index, others);
  const left = others.filter(({ path, kind }) => kind === 'deleted' || differing.has(path));
  await accept(others.filter((change) => !left.includes(change)));
  await unlessRefused(git(root, ['update-index', '-q', '--refresh'], { index }));
  const untracked = untrackedInTheWay(root, left);
  if (untracked.length === 0 && (await moves())) return undefined;
  const edited = new Set(uncommittedPaths(await readStatus(root)));
  return [...new Set([...untracked, ...left.map(({ path }) => path).filter((path) => edited.has(path))])];
}

async function differingFiles(
  root: string,
  index: string,
  changes: readonly EntryChange[],
): Promise<Set<string>> {
  const scratch = { index: `${index}.incoming` };
  rmSync(scratch.index, { force: true });
  await writeEntries(
    root,
    scratch.index,
    changes.map(({ after }) => after),
  );
  await unlessRefused(git(root, ['update-index', '-q', '--refresh'], scratch));
  return new Set(nulSplit(await git(root, ['diff-files', '--name-only', '-z'], scratch)));
}

/** Git would overwrite these without a word if they are ignored. */
function untrackedInTheWay(root: string, changes: readonly EntryChange[]): string[] {
  const deleted = new Set(changes.flatMap(({ path, kind }) => (kind === 'deleted' ? path : [])));
  const holdsUntracked = (path: string): boolean =>
    statOf(root, path)?.isDirectory()
      ? namesIn(root, path).some((name) => holdsUntracked(posix.join(path, name.replace(/\/$/, ''))))
      : statOf(root, path) !== undefined && !deleted.has(path);
  // On a disk that ignores letter case, a renamed file is there under its old name.
  const renamed = new Set(Array.from(deleted, (path) => path.toLowerCase()));
  const isBelowFile = (path: string): boolean => {
    const folder = posix.dirname(path);
    return (
      folder !== '.' &&
      (statOf(root, folder)?.isDirectory() === false ? !deleted.has(folder) : isBelowFile(folder))
    );
  };
  return changes
    .filter(({ kind, after }) => kind === 'added' && after.mode !== SUBMODULE_MODE)
    .map(({ path }) => path)
    .filter((path) => isBelowFile(path) || (holdsUntracked(path) && !renamed.has(path.toLowerCase())));
}

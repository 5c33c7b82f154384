/** Reads and writes an index: the checkout's own, or a private one. */
import { copyFileSync, mkdirSync, rmSync, statSync, utimesSync } from 'node:fs';
import { dirname } from 'node:path';
import { git } from './git';
import { nulJoined } from './paths';
import type { Change } from './status';

/** A file in a tree or an index. A mode of zeros means that there is none. */
export interface Entry {
  path: string;
  mode: string;
  id: string;
}

export interface EntryChange {
  before: Entry;
  after: Entry;
}

export function copyIndex(from: string, to: string): void {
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
export async function stage(
  root: string,
  index: string | undefined,
  changes: readonly Change[],
): Promise<void> {
  const update = async (flags: string[], isWanted: (change: Change) => boolean): Promise<void> => {
    const input = nulJoined(changes.filter(isWanted).map(({ path }) => path));
    if (input) await git(root, ['update-index', ...flags, '-z', '--stdin'], { index, input });
  };
  await update(['--force-remove'], ({ kind }) => kind === 'deleted');
  await update(['--add', '--remove', '--replace'], ({ kind }) => kind !== 'deleted');
}

export async function writeEntries(
  root: string,
  index: string | undefined,
  entries: readonly Entry[],
): Promise<void> {
  // Removals go first, since a file may take a folder's place.
  const ordered = entries.toSorted((a, b) => Number(Number(a.mode) > 0) - Number(Number(b.mode) > 0));
  const input = ordered.map(({ mode, id, path }) => `${mode} ${id}\t${path}\0`).join('');
  if (input) await git(root, ['update-index', '--replace', '-z', '--index-info'], { index, input });
}

async function rawDiff(root: string, args: string[], index?: string): Promise<EntryChange[]> {
  const [command = '', ...rest] = args;
  const output = await git(
    root,
    [command, '-r', '-z', '--raw', '--no-renames', '--ignore-submodules=none', ...rest, '--'],
    { index },
  );
  return Array.from(
    output.matchAll(/:(\d+) (\d+) (\w+) (\w+) \w+\0([^\0]+)\0/g),
    ([, oldMode = '', mode = '', oldId = '', id = '', path = '']) => ({
      before: { path, mode: oldMode, id: oldId },
      after: { path, mode, id },
    }),
  );
}

export function entryChanges(root: string, from: string, to: string): Promise<EntryChange[]> {
  return rawDiff(root, ['diff-tree', from, to]);
}

/** From a commit or tree to an index. */
export function stagedEntries(root: string, from: string, index?: string): Promise<EntryChange[]> {
  return rawDiff(root, ['diff-index', '--cached', from], index);
}

export function writeTree(root: string, index: string): Promise<string> {
  return git(root, ['write-tree'], { index });
}

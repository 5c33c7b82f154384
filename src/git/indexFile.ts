/** Writes an index: the checkout's own, or a private one. */
import { copyFileSync, mkdirSync, rmSync, statSync, utimesSync } from 'node:fs';
import { dirname } from 'node:path';
import { git } from './git';
import type { Entry } from './trees';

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

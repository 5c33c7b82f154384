/** The checkout's own index, which is the user's. */
import { linkSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { unlessSystemError } from '../base/errors';
import { renameFile } from '../workspace/rename';
import type { Checkout } from './checkout';
import { git } from './git';
import { type Entry, stage, stagedEntries, writeEntries } from './indexFile';
import { nulJoined, nulSplit } from './paths';
import type { Change } from './status';
import { stampOf } from './workingFiles';

/** The entries whose changes `status` does not show. */
export interface HiddenEntries {
  /** Marked skip-worktree or assume-unchanged. */
  flagged: string[];
  submodules: string[];
}

const lastRead = new Map<string, HiddenEntries & { stamp: string }>();

export function indexStamp({ gitDir }: Checkout): string {
  return stampOf(gitDir, 'index');
}

/** It lists the whole index, so it does that again only after somebody else has written to it. */
export async function hiddenEntries(checkout: Checkout): Promise<HiddenEntries> {
  const stamp = indexStamp(checkout);
  const known = lastRead.get(checkout.gitDir);
  if (known?.stamp === stamp) return known;
  const lines = nulSplit(await git(checkout.root, ['ls-files', '-v', '--stage', '-z']));
  const pathsWhere = (pattern: RegExp): string[] =>
    lines.filter((line) => pattern.test(line)).map((line) => line.slice(line.indexOf('\t') + 1));
  const entries = { stamp, flagged: pathsWhere(/^[a-zS]/), submodules: pathsWhere(/^. 160000/) };
  lastRead.set(checkout.gitDir, entries);
  return entries;
}

/** After a commit, stages the files that it holds. Whatever else the user has staged stays. */
export async function stageCommitted(checkout: Checkout, changes: readonly Change[]): Promise<void> {
  const known = lastRead.get(checkout.gitDir);
  const isCurrent = known?.stamp === indexStamp(checkout);
  await stage(checkout.root, undefined, changes);
  if (isCurrent) known.stamp = indexStamp(checkout);
}

/** Puts a private index in the place of the checkout's, under git's own lock. False if that is no longer as `stamp` has it. */
export function replaceIndex(checkout: Checkout, stamp: string, replacement: string): boolean {
  const [index, lock] = [join(checkout.gitDir, 'index'), join(checkout.gitDir, 'index.lock')];
  // A link fails where the lock is taken, and keeps the time by which git judges the entries.
  if (!unlessSystemError(() => (linkSync(replacement, lock), true))) return false;
  if (indexStamp(checkout) !== stamp) {
    rmSync(lock);
    return false;
  }
  renameFile(lock, index);
  rmSync(replacement);
  const known = lastRead.get(checkout.gitDir);
  if (known?.stamp === stamp) known.stamp = indexStamp(checkout);
  return true;
}

/** Makes the index agree with HEAD, except in the paths that `keeps` names. `beforehand` gets what is about to go. */
export async function unstage(
  root: string,
  keeps: (path: string) => boolean,
  beforehand?: (staged: Entry[]) => Promise<void>,
): Promise<void> {
  const staged = (await stagedEntries(root, 'HEAD')).filter(({ after }) => !keeps(after.path));
  await beforehand?.(staged.map(({ after }) => after));
  await writeEntries(
    root,
    undefined,
    staged.map(({ before }) => before),
  );
}

export async function clearFlags(root: string, paths: readonly string[]): Promise<void> {
  if (paths.length === 0) return;
  for (const flag of ['--no-assume-unchanged', '--no-skip-worktree'])
    await git(root, ['update-index', flag, '-z', '--stdin'], { input: nulJoined(paths) });
}

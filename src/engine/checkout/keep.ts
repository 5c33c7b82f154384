/** Keeps changes under a ref, and takes them out of the files. */
import { join, resolve } from 'node:path';
import { listed, safeName } from '../../base/text';
import { applyRanges } from '../../git/apply';
import { commitTree, keepUnder, type Range } from '../../git/history';
import { restore, treeWith } from '../../git/snapshot';
import type { Change } from '../../git/status';
import { copyEntry, statOf } from '../../git/workingFiles';
import { relativePath, writeIfChanged } from '../../workspace/files';
import type { Kept } from '../protocol/values';
import { notice } from '../store/journal';
import { freeCopiesDir } from '../store/slots';
import { recordPaths } from './managedPaths';
import type { StoryCheckout } from './storyCheckout';
import { usersVersions } from './userEdits';
import type { Work } from './work';

/** `kept` is a story's work, which the user can take up. `backup` is what Ralph has undone. */
type KeptKind = 'kept' | 'backup';

/** Keeps a tree as a commit under `refs/ralph/<kind>/<run>/<story>`. `heads` are kept with it. */
export async function keepTree(
  checkout: StoryCheckout,
  kind: KeptKind,
  tree: string,
  heads: readonly string[] = [],
): Promise<Kept> {
  const work = await commitWork(checkout, tree, heads);
  return { ...work, ref: await keepCommit(checkout, kind, work.to) };
}

export async function keepChanges(
  checkout: StoryCheckout,
  kind: KeptKind,
  changes: readonly Change[],
  heads?: readonly string[],
): Promise<Kept> {
  return keepTree(checkout, kind, await treeWith(checkout.root, checkout.snapshot, changes), heads);
}

/** Returns the ref that holds the commit from now on. */
export function keepCommit(
  { root, record: { run, ref } }: StoryCheckout,
  kind: KeptKind,
  commit: string,
): Promise<string> {
  return keepUnder(root, `${kind}/${run}/${safeName(ref.story)}`, commit);
}

/** A tree as a commit on top of the snapshot, which no ref holds yet. */
export async function commitWork(
  { root, snapshot, record }: StoryCheckout,
  tree: string,
  heads: readonly string[] = [],
): Promise<Range> {
  const { story } = record.ref;
  const from =
    snapshot.tree === snapshot.head
      ? snapshot.head
      : await commitTree(root, snapshot.tree, [snapshot.head], `Before ${story}`);
  return { from, to: await commitTree(root, tree, [from, ...heads], `Work on ${story}, kept by Ralph`) };
}

/** Takes changes that are kept out of the files, and says so. The user's own edits stay. */
export async function undoChanges(
  checkout: StoryCheckout,
  changes: readonly Change[],
  { ref }: Pick<Kept, 'ref'>,
  why = '',
): Promise<void> {
  const { root, snapshot, record } = checkout;
  const versions = await usersVersions(checkout, changes);
  await restore(
    root,
    snapshot.index,
    changes.filter(({ path }) => !versions.has(path)),
  );
  for (const [path, { bytes }] of versions) writeIfChanged(resolve(root, path), bytes);
  if (record.isWorktree && !why) return;
  notice(
    checkout,
    `${why} Ralph has undone the changes to ${listed(changes.map(({ path }) => path))}; a copy is at ${ref}.`.trim(),
  );
  const mixed = [...versions].filter(([, { isMixed }]) => isMixed).map(([path]) => path);
  if (mixed.length > 0)
    notice(
      checkout,
      `${listed(mixed)} is as you last saved it, which may include lines by the agent. Please review it.`,
    );
}

/** Keeps changes that are no story's work, and undoes them. */
export async function backUpAndUndo(
  checkout: StoryCheckout,
  changes: readonly Change[],
  why: string,
): Promise<void> {
  if (changes.length > 0)
    await undoChanges(checkout, changes, await keepChanges(checkout, 'backup', changes), why);
}

/** Keeps a story's work, with its files that git would not record. Nothing is taken out of the tracked files yet. */
export async function keepWork(
  checkout: StoryCheckout,
  { changes, leftOut }: Pick<Work, 'changes' | 'leftOut'>,
): Promise<Kept | undefined> {
  const kept = changes.length > 0 ? await keepChanges(checkout, 'kept', changes) : undefined;
  const moved = takeAwayLeftOut(checkout, leftOut);
  return kept && { ...kept, leftOut: moved };
}

/** Moves the files that git would not record to a folder of copies, and says so. */
export function takeAwayLeftOut(checkout: StoryCheckout, leftOut: readonly string[]): Kept['leftOut'] {
  const { journal, record, ignored } = checkout;
  const paths = leftOut.filter((path) => ignored.canUndo(path));
  const staying = leftOut.filter((path) => !ignored.canUndo(path));
  if (staying.length > 0)
    notice(
      checkout,
      `${listed(staying)} was changed or deleted during ${record.ref.story}. Git does not record that, and Ralph cannot undo it.`,
    );
  if (paths.length === 0) return undefined;
  const dir = freeCopiesDir(journal, record.run, record.ref.story);
  notice(
    checkout,
    `Git would not record ${listed(paths)}, written during ${record.ref.story}. Ralph has moved those files to ${dir}`,
  );
  ignored.undo(paths, dir);
  return { dir: relativePath(journal.dir, dir), paths };
}

/** For files that git would not record, and that stay as the story left them: names a copy of the user's versions. */
export function keepOriginals(checkout: StoryCheckout, leftOut: readonly string[]): void {
  const { journal, record, ignored } = checkout;
  const changed = leftOut.filter((path) => ignored.hasCopy(path));
  if (changed.length === 0) return;
  const dir = freeCopiesDir(journal, record.run, record.ref.story);
  for (const path of changed) ignored.copyOriginal(path, dir);
  notice(checkout, `Your version of ${listed(changed)} from before ${record.ref.story} is in ${dir}`);
}

/** Puts kept work into the files. Returns the paths that conflict, with nothing changed. */
export async function applyKept(checkout: StoryCheckout, kept: Kept): Promise<string[]> {
  const { root, snapshot, journal, paths, ignored } = checkout;
  const conflicts = await applyRanges(root, snapshot, [kept], recordPaths(paths));
  const dir = join(journal.dir, kept.leftOut?.dir ?? '');
  for (const path of conflicts.length > 0 ? [] : (kept.leftOut?.paths ?? []))
    if (statOf(dir, path) && (!statOf(root, path) || ignored.hasCopy(path)))
      copyEntry([dir, path], [root, path]);
  return conflicts;
}

/** For work that was cut short, and that is no story's or is kept elsewhere. */
export async function undoTemporary(
  checkout: StoryCheckout,
  { changes, leftOut }: Pick<Work, 'changes' | 'leftOut'>,
): Promise<void> {
  await backUpAndUndo(
    checkout,
    changes,
    `Ralph was interrupted during its work on ${checkout.record.ref.story}.`,
  );
  takeAwayLeftOut(checkout, leftOut);
}

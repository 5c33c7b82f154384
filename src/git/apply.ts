/** Carries pieces of work over to another tree. It merges trees, so no patch is ever held in memory. */
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { git, unlessRefused } from './git';
import { changesIn, type Range, readObject } from './history';
import { type Entry, entryChanges, writeEntries, writeTree } from './indexFile';
import { nulJoined, pathMatcher } from './paths';
import { indexWith, type Snapshot } from './snapshot';
import { ignoredMatcher } from './status';
import { statOf } from './workingFiles';

/**
 * Applies ranges in turn to a working tree that stands as the snapshot has it. They are merged in a scratch
 * index first, so a conflict changes nothing. Returns the paths that conflict. With `marked`, text that
 * conflicts is written with markers instead, and its path is added there.
 */
export async function applyRanges(
  root: string,
  snapshot: Snapshot,
  ranges: readonly Range[],
  except: readonly string[] = [],
  marked?: string[],
): Promise<string[]> {
  const index = await indexWith(root, snapshot, []);
  let tree = snapshot.tree;
  for (const range of ranges) {
    const conflicts = await mergeIntoIndex(root, index, tree, range, except, marked);
    if (conflicts.length > 0) return conflicts;
    tree = await writeTree(root, index);
  }
  const flagged = new Set(snapshot.flagged);
  const isIgnored = ignoredMatcher(snapshot.ignored);
  // Git would overwrite these without a word.
  const inTheWay = (await changesIn(root, { from: snapshot.tree, to: tree })).filter(
    ({ path, kind }) => flagged.has(path) || (kind === 'added' && isIgnored(path) && statOf(root, path)),
  );
  if (inTheWay.length > 0) return inTheWay.map(({ path }) => path);
  await indexWith(root, snapshot, []);
  await unlessRefused(git(root, ['update-index', '-q', '--refresh'], { index }));
  await git(root, ['read-tree', '-m', '-u', snapshot.tree, tree], { index });
  return [];
}

/** The index holds `ours`. Returns the paths that conflict. */
async function mergeIntoIndex(
  root: string,
  index: string,
  ours: string,
  { from, to }: Range,
  except: readonly string[],
  marked: string[] | undefined,
): Promise<string[]> {
  const ourChanges = new Map((await entryChanges(root, from, ours)).map(({ after }) => [after.path, after]));
  const entries: Entry[] = [];
  const conflicts: string[] = [];
  for (const { before: base, after: theirs } of await entryChanges(root, from, to)) {
    if (except.includes(base.path)) continue;
    const own = ourChanges.get(base.path);
    const merged = own ? await mergeEntry(root, base, own, theirs, marked) : theirs;
    if (merged) entries.push(merged);
    else conflicts.push(base.path);
  }
  // One side has a file where the other has a folder.
  const isPresent = ({ mode }: Entry): boolean => Number(mode) > 0;
  const sides = [entries, [...ourChanges.values()]].map((side) =>
    side.filter(isPresent).map(({ path }) => path),
  );
  for (const [side = [], other = []] of [sides, sides.toReversed()])
    conflicts.push(...side.filter(pathMatcher(other.map((path) => `${path}/`))).slice(0, 100));
  if (conflicts.length === 0) await writeEntries(root, index, entries);
  return conflicts;
}

async function mergeEntry(
  root: string,
  base: Entry,
  ours: Entry,
  theirs: Entry,
  marked: string[] | undefined,
): Promise<Entry | undefined> {
  if (ours.id === theirs.id && ours.mode === theirs.mode) return ours;
  const isNew = marked !== undefined && Number(base.mode) === 0;
  if (![...(isNew ? [] : [base]), ours, theirs].every(({ mode }) => mode.startsWith('100'))) return undefined;
  const [baseText, ourText, theirText] = await Promise.all(
    [base, ours, theirs].map(async (entry) =>
      isNew && entry === base ? Buffer.alloc(0) : readObject(root, entry.id, LARGEST_MERGED),
    ),
  );
  const attribute = await git(root, ['check-attr', '-z', '--stdin', 'merge'], {
    input: nulJoined([base.path]),
  });
  const result =
    baseText &&
    ourText &&
    theirText &&
    (await mergeFile(baseText, ourText, theirText, attribute.endsWith('\0union\0')));
  if (!result || (result.hasMarkers && !marked)) return undefined;
  if (result.hasMarkers) marked?.push(base.path);
  const merged = result.bytes;
  const id = await git(root, ['hash-object', '-w', '--no-filters', '--stdin'], { input: merged });
  return { path: base.path, id, mode: theirs.mode === base.mode ? ours.mode : theirs.mode };
}

const LARGEST_MERGED = 16 * 1024 * 1024;

/** Both sides' changes to `base`. Undefined where they conflict. */
export async function mergeTexts(base: Buffer, ours: Buffer, theirs: Buffer): Promise<Buffer | undefined> {
  const result = await mergeFile(base, ours, theirs, false);
  return result?.hasMarkers ? undefined : result?.bytes;
}

/** Undefined for files that are no text. */
async function mergeFile(
  base: Buffer,
  ours: Buffer,
  theirs: Buffer,
  keepsBoth: boolean,
): Promise<{ bytes: Buffer; hasMarkers: boolean } | undefined> {
  if ([base, ours, theirs].some((bytes) => bytes.includes(0))) return undefined;
  const folder = mkdtempSync(join(tmpdir(), 'ralph-'));
  try {
    // The names label the markers.
    const files = { 'landed-meanwhile': ours, base, 'your-work': theirs };
    for (const [name, bytes] of Object.entries(files)) writeFileSync(join(folder, name), bytes);
    const output = await unlessRefused(
      git(folder, ['merge-file', ...(keepsBoth ? ['--union'] : []), ...Object.keys(files)]),
    );
    const bytes = readFileSync(join(folder, 'landed-meanwhile'));
    return output === undefined && bytes.equals(ours)
      ? undefined
      : { bytes, hasMarkers: output === undefined };
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

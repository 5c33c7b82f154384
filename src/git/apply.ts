/** Carries pieces of work over to another tree. It merges trees, so no patch is ever held in memory. */
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { git, gitBytes, unlessRefused } from './git';
import { changesIn, type Range, readObject } from './history';
import { type Entry, entryChanges, writeEntries, writeTree } from './indexFile';
import { nulJoined, pathMatcher } from './paths';
import { indexWith, type Snapshot } from './snapshot';
import { ignoredMatcher } from './status';
import { statOf } from './workingFiles';

/**
 * Applies ranges in turn to a working tree that stands as the snapshot has it. They are merged in a scratch
 * index first, so a conflict changes nothing. Returns the paths that conflict.
 */
export async function applyRanges(
  root: string,
  snapshot: Snapshot,
  ranges: readonly Range[],
  except: readonly string[] = [],
): Promise<string[]> {
  const index = await indexWith(root, snapshot, []);
  let tree = snapshot.tree;
  for (const range of ranges) {
    const conflicts = await mergeIntoIndex(root, index, tree, range, except);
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
): Promise<string[]> {
  const ourChanges = new Map((await entryChanges(root, from, ours)).map(({ after }) => [after.path, after]));
  const entries: Entry[] = [];
  const conflicts: string[] = [];
  for (const { before: base, after: theirs } of await entryChanges(root, from, to)) {
    if (except.includes(base.path)) continue;
    const own = ourChanges.get(base.path);
    const merged = own ? await mergeEntry(root, base, own, theirs) : theirs;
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

async function mergeEntry(root: string, base: Entry, ours: Entry, theirs: Entry): Promise<Entry | undefined> {
  if (ours.id === theirs.id && ours.mode === theirs.mode) return ours;
  if (![base, ours, theirs].every(({ mode }) => mode.startsWith('100'))) return undefined;
  const [baseText, ourText, theirText] = await Promise.all(
    [base, ours, theirs].map(({ id }) => readObject(root, id, LARGEST_MERGED)),
  );
  const attribute = await git(root, ['check-attr', '-z', '--stdin', 'merge'], {
    input: nulJoined([base.path]),
  });
  const merged =
    baseText &&
    ourText &&
    theirText &&
    (await mergeTexts(baseText, ourText, theirText, attribute.endsWith('\0union\0')));
  if (!merged) return undefined;
  const id = await git(root, ['hash-object', '-w', '--no-filters', '--stdin'], { input: merged });
  return { path: base.path, id, mode: theirs.mode === base.mode ? ours.mode : theirs.mode };
}

const LARGEST_MERGED = 16 * 1024 * 1024;

/** Both sides' changes to `base`. Undefined where they conflict, unless `keepsBoth`. */
export async function mergeTexts(
  base: Buffer,
  ours: Buffer,
  theirs: Buffer,
  keepsBoth = false,
): Promise<Buffer | undefined> {
  const folder = mkdtempSync(join(tmpdir(), 'ralph-'));
  try {
    for (const [name, bytes] of Object.entries({ ours, base, theirs }))
      writeFileSync(join(folder, name), bytes);
    return await unlessRefused(
      gitBytes(folder, [
        'merge-file',
        '--stdout',
        ...(keepsBoth ? ['--union'] : []),
        'ours',
        'base',
        'theirs',
      ]),
    );
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Carries pieces of work over to another tree. */
import { git, gitBytes, GitError, nulSplit, unlessRefused } from './git';
import type { Range } from './history';
import { indexWith, type Snapshot } from './snapshot';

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
  for (const range of ranges) {
    const conflicts = await applyToIndex(root, index, range, except);
    if (conflicts.length > 0) return conflicts;
  }
  const merged = await git(root, ['write-tree'], { index });
  await indexWith(root, snapshot, []);
  await unlessRefused(git(root, ['update-index', '-q', '--refresh'], { index }));
  await git(root, ['read-tree', '-m', '-u', snapshot.tree, merged], { index });
  return [];
}

/** Returns the paths that conflict. */
async function applyToIndex(
  root: string,
  index: string,
  { from, to }: Range,
  except: readonly string[],
): Promise<string[]> {
  const pathspecs = except.map((path) => `:(exclude,literal)${path}`);
  const patch = await gitBytes(root, [
    'diff-tree',
    '-r',
    '-p',
    '--binary',
    '--full-index',
    from,
    to,
    '--',
    ...pathspecs,
  ]);
  if (patch.length === 0) return [];
  try {
    await git(root, ['apply', '--cached', '--3way', '--whitespace=nowarn'], {
      index,
      input: patch,
      env: { LC_ALL: 'C' },
    });
    return [];
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    const unmerged = nulSplit(await git(root, ['ls-files', '--unmerged', '-z'], { index })).map(
      (line) => line.split('\t')[1] ?? '',
    );
    const refused = [...error.output.matchAll(/^error: (?!patch failed)(.+): [^:\n]+$/gm)].map(
      (match) => match[1] ?? '',
    );
    if (unmerged.length + refused.length === 0) throw error;
    return [...new Set([...unmerged, ...refused])];
  }
}

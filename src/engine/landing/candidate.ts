/** A candidate is the commit that Ralph would put on the branch, without its own records. It never changes. */
import { git } from '../../git/git';
import { commitTree, type Range } from '../../git/history';
import { changesIn, editTree, type EntryChange, storeFile } from '../../git/trees';
import type { Merge } from '../../git/workingTree';
import { isManaged, type ManagedPaths } from '../session/managedPaths';
import type { Repository } from '../session/session';
import type { Journal } from '../store/journal';
import { workRefsOf } from '../store/savedWork';
import type { Slot } from '../worktrees/worktrees';
import type { OwnFile, PrdFiles } from './prdFiles';

export interface Candidate {
  readonly commit: string;
  readonly tree: string;
  readonly parent: string;
  readonly changes: readonly EntryChange[];
  /** For a merge, the second parent. */
  readonly merges?: string;
}

/** The slot's ref holds it from then on, so that `git gc` leaves it alone. */
export async function makeCandidate(
  { project: { root }, journal }: Repository,
  slot: Pick<Slot, 'name'>,
  { parent, merges }: Pick<Candidate, 'parent' | 'merges'>,
  tree: string,
): Promise<Candidate> {
  const [commit, changes] = await Promise.all([
    commitTree(root, tree, merges ? [parent, merges] : [parent], 'Work that Ralph has kept'),
    changesIn(root, { from: parent, to: tree }),
  ]);
  await holdCommit(journal, slot, commit);
  return { commit, tree, parent, merges, changes };
}

export async function holdCommit(
  journal: Journal,
  { name }: Pick<Slot, 'name'>,
  commit: string,
): Promise<void> {
  await git(journal.checkout.root, ['update-ref', `${workRefsOf(journal)}/slot-${name}`, commit]);
}

/** No work yet. */
export function emptyCandidate(parent: string): Candidate {
  return { commit: parent, tree: parent, parent, changes: [] };
}

export interface Combined {
  candidate: Candidate;
  /** The candidate has markers in these, where git can mark a conflict. */
  conflicts: string[];
}

/** Has git merge three commits in the check worktree. Ralph's own files stay as `ours` has them. */
export async function combine(
  session: Repository,
  slot: Slot,
  isOwn: (path: string) => boolean,
  merge: Merge,
  merges?: string,
): Promise<Combined> {
  const { root } = session.project;
  await slot.check.checkOut(merge.ours, { isForGitAlone: true });
  const { tree, conflicts } = await slot.check.merge(merge);
  const own = (await changesIn(root, { from: merge.ours, to: tree })).filter(({ path }) => isOwn(path));
  const withoutOwn =
    own.length > 0
      ? await editTree(
          root,
          tree,
          own.map(({ before }) => before),
        )
      : tree;
  return {
    candidate: await makeCandidate(session, slot, { parent: merge.ours, merges }, withoutOwn),
    conflicts: conflicts.filter((path) => !isOwn(path)),
  };
}

/** Makes the changes of `work` on top of another commit, as `git cherry-pick` does. */
export function cherryPick(
  session: Repository,
  slot: Slot,
  paths: ManagedPaths,
  work: Range,
  onto: string,
): Promise<Combined> {
  return combine(session, slot, (path) => isManaged(paths, path), {
    bases: [work.from],
    ours: onto,
    theirs: work.to,
  });
}

/** For commits that hold Ralph's records. Ticks and progress entries never conflict. */
export async function combineWithRecords(
  { session, slot, prdFiles }: { session: Repository; slot: Slot; prdFiles: PrdFiles },
  merge: Merge,
  merges?: string,
): Promise<Combined> {
  const combined = await combine(session, slot, () => false, merge, merges);
  const { candidate, conflicts } = combined;
  if (!conflicts.some((path) => prdFiles.isCommitted(path))) return combined;
  const merged = await prdFiles.mergedOnto(
    { from: merge.bases[0] ?? merge.ours, to: merge.theirs },
    merge.ours,
  );
  const settled = merged.filter(({ path }) => conflicts.includes(path));
  return {
    candidate: await makeCandidate(
      session,
      slot,
      candidate,
      await withFiles(session.project.root, candidate.tree, settled),
    ),
    conflicts: conflicts.filter((path) => !settled.some((file) => file.path === path)),
  };
}

export async function withFiles(root: string, tree: string, files: readonly OwnFile[]): Promise<string> {
  return files.length > 0
    ? editTree(root, tree, await Promise.all(files.map(({ path, bytes }) => storeFile(root, path, bytes))))
    : tree;
}

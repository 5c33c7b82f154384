/** After an agent: undoes what it may not change, and says what its work is. */
import { RalphError } from '../../base/errors';
import { fileAt } from '../../git/history';
import { absorb, changesSince } from '../../git/snapshot';
import type { Change } from '../../git/status';
import { repairGitLink } from '../../git/worktrees';
import { fingerprint, savedBytes } from '../store/saves';
import { clearStaleIndexLock } from './indexLock';
import { restoreManagedFiles } from './restoreManagedFiles';
import type { StoryCheckout } from './storyCheckout';
import { undoAgentCommits, undoAgentCommitsOnTarget } from './undoAgentCommits';

export interface Work {
  /** The story's changes: not Ralph's own files, nor files that only the user has saved. */
  changes: Change[];
  /** Paths among them that the user has edited too. */
  shared: string[];
  /** Git-ignored settings that the agent changed, and Ralph has restored. */
  tampered: string[];
  /** The agent left the history that it was given, and its changes have been set aside. */
  isRewound: boolean;
}

export const NO_WORK: Work = { changes: [], shared: [], tampered: [], isRewound: false };

/** Throws a `RalphError`, with nothing touched, where the user has to step in. */
export async function reconcileAfterAgent(checkout: StoryCheckout): Promise<Work> {
  const { root, snapshot } = checkout;
  if (checkout.record.isWorktree) repairGitLink(checkout.record.checkout);
  await clearStaleIndexLock(checkout, checkout.record.checkout);
  let difference = await changesSince(root, snapshot);
  const { head } = snapshot;
  const history = await undoAgentCommits(checkout, difference);
  if (history === 'left') {
    throw new RalphError(
      `This checkout was moved off ${snapshot.branch ?? 'its commit'}, or that was rewritten, while a story was being built. Move it back to ${head.slice(0, 7)}.`,
    );
  }
  await undoAgentCommitsOnTarget(checkout, head);
  const tampered = restoreManagedFiles(checkout);
  if (difference.nested.length > 0) {
    throw new RalphError(
      `Ralph can neither commit nor undo a change to a submodule or a nested repository: ${difference.nested.join(', ')}. Commit, move or remove it yourself.`,
    );
  }
  // What Ralph has put back, such as a deleted config, is no change any more.
  if (
    snapshot.head !== head ||
    difference.changes.some(({ path }) => path.startsWith(`${checkout.paths.ralphDir}/`))
  ) {
    difference = await changesSince(root, snapshot);
  }
  const changes = checkout.workIn(difference.changes);
  if (history === 'rewound') {
    await checkout.setAside('backup', changes);
    return { ...NO_WORK, tampered, isRewound: true };
  }
  return { ...(await withoutUserEdits(checkout, changes)), tampered, isRewound: false };
}

/** For a run that is ending and cannot wait for the user. If reconciling fails, the work stays as it is. */
export async function reconcileIfPossible(checkout: StoryCheckout): Promise<void> {
  try {
    await reconcileAfterAgent(checkout);
  } catch (error) {
    if (!(error instanceof RalphError)) throw error;
  }
}

/** The next run will not know of this one's saves, so files that only the user has edited join the snapshot. */
export async function absorbUserEdits(checkout: StoryCheckout): Promise<void> {
  const all = await checkout.work();
  const { changes } = await withoutUserEdits(checkout, all);
  await absorb(
    checkout.root,
    checkout.snapshot,
    all.filter((change) => !changes.includes(change)),
  );
}

async function withoutUserEdits(
  checkout: StoryCheckout,
  all: Change[],
): Promise<Pick<Work, 'changes' | 'shared'>> {
  const saves = checkout.saves();
  const savedEarlier = checkout.record.isWorktree
    ? []
    : (checkout.journal.state.run?.saves.map(({ path }) => path) ?? []);
  const work: Pick<Work, 'changes' | 'shared'> = { changes: [], shared: [] };
  for (const change of all) {
    const { path } = change;
    const own = saves.filter((save) => save.path === path);
    if (own.length > 0) {
      // Each save replaced the one before, and nothing came after: the agent never touched the file.
      const versions = [
        await fileAt(checkout.root, checkout.snapshot.tree, path),
        ...own.map((save) => savedBytes(checkout.journal, save)),
      ];
      const seen = [...own.map(({ before }) => before), fingerprint(checkout.managed.current(path))];
      if (versions.every((bytes, index) => fingerprint(bytes) === seen[index])) continue;
    }
    work.changes.push(change);
    if (own.length > 0 || (savedEarlier.includes(path) && checkout.snapshot.uncommitted.includes(path)))
      work.shared.push(path);
  }
  return work;
}

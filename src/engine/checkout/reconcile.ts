/** After an agent: undoes what it may not change, and says what its work is. */
import { posix } from 'node:path';
import { RalphError } from '../../base/errors';
import { listed } from '../../base/text';
import { assertNoOperation, quitOperation } from '../../git/checkout';
import { writeEntries, writeTree } from '../../git/indexFile';
import { clearFlags, hiddenEntries, indexStamp, unstage } from '../../git/ownIndex';
import { type Difference, indexWith } from '../../git/snapshot';
import { ignoredMatcher, isNeverTracked } from '../../git/status';
import { statOf } from '../../git/workingFiles';
import { repairGitLink } from '../../git/worktrees';
import { notice } from '../store/journal';
import { clearStaleIndexLock } from './indexLock';
import { backUpAndUndo, keepTree } from './keep';
import { isManaged } from './managedPaths';
import { restoreManagedFiles } from './restoreManagedFiles';
import type { StoryCheckout } from './storyCheckout';
import { undoAgentCommits, undoAgentCommitsOnTarget } from './undoAgentCommits';
import { readWork, type Work } from './work';

export interface Reconciled extends Work {
  /** Git-ignored settings that the agent changed, and Ralph has restored. */
  tampered: string[];
  /** The agent left the history that it was given, and its changes have been set aside. */
  isRewound: boolean;
  /** Files that were ignored until this story changed the rules. They are the user's, and stay uncommitted. */
  noLongerIgnored: string[];
}

/** Throws a `RalphError` where the user has to step in. The work stays as it is then. */
export async function reconcileAfterAgent(checkout: StoryCheckout): Promise<Reconciled> {
  const { snapshot, record } = checkout;
  if (record.isWorktree) repairGitLink(record.checkout);
  await checkout.gitSetup.restore(checkout);
  await clearStaleIndexLock(checkout, record.checkout);
  if (record.isWorktree) quitOperation(record.checkout);
  assertNoOperation(record.checkout);

  let difference = await checkout.look();
  const { head } = snapshot;
  const history = await undoAgentCommits(checkout, difference);
  if (history === 'left')
    throw new RalphError(
      `This checkout was moved off ${snapshot.branch ?? 'its commit'}, or its history was rewritten, while a story was being built. Move it back to ${head.slice(0, 7)}, or start a new run to continue from where it is now.`,
    );
  await undoAgentCommitsOnTarget(checkout, head);
  const tampered = restoreManagedFiles(checkout);
  if (difference.nested.length > 0)
    throw new RalphError(
      `Ralph can neither commit nor undo a change to a submodule or a nested repository: ${difference.nested.join(', ')}. Commit, move or remove it yourself.`,
    );
  // What Ralph has put back, such as a deleted config, is no change any more.
  if (
    snapshot.head !== head ||
    difference.changes.some(({ path }) => path.startsWith(`${checkout.paths.ralphDir}/`))
  )
    difference = await checkout.look();
  if (history !== 'unchanged' || indexStamp(record.checkout) !== snapshot.indexStamp)
    await undoIndexChanges(checkout, difference);

  const work = restoreDeletedIgnored(checkout, await readWork(checkout, difference));
  const hasNewRules = work.changes.some(({ path }) => posix.basename(path) === '.gitignore');
  const noLongerIgnored = hasNewRules ? difference.withheld.filter((path) => !isNeverTracked(path)) : [];
  if (history !== 'rewound') return { ...work, tampered, noLongerIgnored, isRewound: false };
  await backUpAndUndo(checkout, work.changes, 'The agent switched away from the commit that it was given.');
  return { ...work, changes: [], shared: [], tampered, noLongerIgnored, isRewound: true };
}

/** What is staged is no part of the work, which is what the files hold. Whatever only the index has is named and kept. */
async function undoIndexChanges(checkout: StoryCheckout, { changes }: Difference): Promise<void> {
  const { root, snapshot, record, paths } = checkout;
  const usersFlags = new Set(snapshot.flagged);
  const { flagged } = await hiddenEntries(record.checkout);
  if (snapshot.flagged)
    await clearFlags(
      root,
      flagged.filter((path) => !usersFlags.has(path) && statOf(root, path)),
    );
  await unstage(root, checkout.usersPaths(), async (staged) => {
    const inFiles = new Set(changes.map(({ path }) => path));
    const alone = staged.filter(({ path }) => !inFiles.has(path) && !isManaged(paths, path));
    if (alone.length === 0) return;
    // An ignored file is still there, and must not get into git through a backup.
    const isIgnored = ignoredMatcher(snapshot.ignored);
    const lost = alone.filter(({ path }) => !isIgnored(path) || !statOf(root, path));
    const index = await indexWith(root, snapshot, []);
    await writeEntries(root, index, lost);
    const kept = lost.length > 0 && (await keepTree(checkout, 'backup', await writeTree(root, index)));
    notice(
      checkout,
      `The change to ${listed(alone.map(({ path }) => path))} was only staged, and is not committed. Ralph has unstaged it${kept ? `; a copy is at ${kept.ref}` : ''}.`,
    );
  });
  snapshot.indexStamp = indexStamp(record.checkout);
}

/** As after `git clean -x`, which takes the user's `.env`. */
function restoreDeletedIgnored(checkout: StoryCheckout, work: Work): Work {
  const { root, ignored } = checkout;
  const deleted = new Set(work.leftOut.filter((path) => !statOf(root, path) && ignored.hasCopy(path)));
  if (deleted.size === 0) return work;
  ignored.undo([...deleted], checkout.dir);
  notice(
    checkout,
    `${listed([...deleted])} was deleted during the attempt, and git does not record that. Ralph has put it back.`,
  );
  return { ...work, leftOut: work.leftOut.filter((path) => !deleted.has(path)) };
}

/** For a run that is ending and cannot wait for the user. If reconciling fails, the work stays as it is. */
export async function reconcileIfPossible(checkout: StoryCheckout): Promise<void> {
  try {
    await reconcileAfterAgent(checkout);
  } catch (error) {
    if (!(error instanceof RalphError)) throw error;
    // The ticks must be right whatever else is wrong. If they cannot be, the next command recovers the story.
    restoreManagedFiles(checkout);
  }
}

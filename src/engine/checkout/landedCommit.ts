/** After a stop or a crash while committing: did the commit get as far as its branch? */
import { git, unlessRefused } from '../../git/git';
import { changesIn, commitsIn, isAncestor } from '../../git/history';
import { unstage } from '../../git/ownIndex';
import { branchRefOf } from '../../git/snapshot';
import { isCommitOf } from './commitMessage';
import type { StoryCheckout } from './storyCheckout';

export async function landedCommit(
  { root, snapshot, record, phase }: StoryCheckout,
  tip: string,
): Promise<string | undefined> {
  if (phase.name !== 'committing') return undefined;
  if (phase.commit) return (await isAncestor(root, phase.commit, tip)) ? phase.commit : undefined;
  // Only an older record does not name its commit before the branch moves.
  const commits = phase.records ? [] : await unlessRefused(commitsIn(root, { from: snapshot.head, to: tip }));
  return commits?.find(({ message }) => isCommitOf(message, record.run, record.ref.story))?.id;
}

/** Adds the journal entry that the crash prevented. */
export async function completeLanding(checkout: StoryCheckout, commit: string): Promise<void> {
  const { journal, root, phase } = checkout;
  if (
    phase.name === 'committing' &&
    !journal.state.recordOf(phase.event)?.landed.some((each) => each.commit === commit)
  ) {
    const from = await git(root, ['rev-parse', `${commit}^`]);
    journal.append({ ...phase.event, commit, work: { from, to: commit } });
  }
  checkout.discard();
}

/** Finishes a commit in the user's own checkout. False if it was not made. */
export async function finishCommit(checkout: StoryCheckout): Promise<boolean> {
  const { journal, root, phase, snapshot } = checkout;
  if (phase.name !== 'committing') return false;
  const commit = await landedCommit(checkout, branchRefOf(snapshot));
  if (commit) {
    const committed = new Set(
      (await changesIn(root, { from: `${commit}^`, to: commit })).map(({ path }) => path),
    );
    await unstage(root, (path) => !committed.has(path));
    await completeLanding(checkout, commit);
    return true;
  }
  // Without commits, only the journal can say that the story landed.
  const record = journal.state.recordOf(phase.event);
  const isRecorded = !phase.commit && record?.lastEvent === phase.event.type;
  if (isRecorded) checkout.discard();
  return isRecorded;
}

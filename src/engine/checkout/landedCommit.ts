/** After a crash: did a story's commit get as far as its branch? */
import { git, unlessRefused } from '../../git/git';
import { commitsIn } from '../../git/history';
import { isCommitOf } from './commit';
import type { StoryCheckout } from './storyCheckout';

export async function landedCommit(
  { root, snapshot, record }: StoryCheckout,
  tip: string,
): Promise<string | undefined> {
  const commits = record.landing && (await unlessRefused(commitsIn(root, { from: snapshot.head, to: tip })));
  return commits?.find(({ message }) => isCommitOf(message, record.run, record.ref.story))?.id;
}

/** Adds the journal entry that the crash prevented. */
export async function completeLanding(checkout: StoryCheckout, commit: string | undefined): Promise<void> {
  const { journal, record, root } = checkout;
  const isKnown = journal.state.recordOf(record.ref)?.landed.some((each) => each.commit === commit);
  if (commit && record.landing && !isKnown) {
    const from = await git(root, ['rev-parse', `${commit}^`]);
    journal.append({ ...record.landing, commit, work: { from, to: commit } });
  }
  checkout.discard();
}

/** After a crash while committing: did the story's commit get as far as its branch? */
import { git, unlessRefused } from '../../git/git';
import { commitsIn } from '../../git/history';
import type { LandingEvent } from '../protocol/events';
import { isCommitOf } from './commit';
import type { StoryCheckout } from './storyCheckout';

export async function landedCommit(
  { root, snapshot, record }: StoryCheckout,
  tip: string,
): Promise<string | undefined> {
  const commits = await unlessRefused(commitsIn(root, { from: snapshot.head, to: tip }));
  return commits?.find(({ message }) => isCommitOf(message, record.run, record.ref.story))?.id;
}

/** Adds the journal entry that the crash prevented. */
export async function completeLanding(
  checkout: StoryCheckout,
  event: LandingEvent,
  commit: string,
): Promise<void> {
  const { journal, root } = checkout;
  if (!journal.state.recordOf(event)?.landed.some((each) => each.commit === commit)) {
    const from = await git(root, ['rev-parse', `${commit}^`]);
    journal.append({ ...event, commit, work: { from, to: commit } });
  }
  checkout.discard();
}

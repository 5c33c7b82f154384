import reviewTemplate from '../../../../prompts/review.md';
import { treeWith } from '../../../git/snapshot';
import type { Change } from '../../../git/status';
import type { StoryCheckout } from '../../checkout/storyCheckout';
import { withTemporaryChanges } from '../../checkout/temporaryChanges';
import type { Review } from '../../protocol/events';
import type { Transcript } from '../../store/transcript';
import { askReviewer } from '../../verify/review/askReviewer';
import type { StoryRun } from '../context';
import { promptInput, promptValues } from './prompt';

/** A fresh, read-only agent judges the work against each criterion. */
export async function reviewStory(
  storyRun: StoryRun,
  checkout: StoryCheckout,
  changes: Change[],
  log: Transcript,
): Promise<Review | undefined> {
  const { run } = storyRun.prdRun;
  const work = {
    from: checkout.snapshot.tree,
    to: await treeWith(checkout.root, checkout.snapshot, changes),
  };
  const template = run.templates.prompts.get('review') ?? reviewTemplate;
  const values = promptValues(promptInput(storyRun, checkout));
  return withTemporaryChanges(
    run.journal,
    checkout.slot,
    { ...checkout.record, ignored: checkout.snapshot.ignored },
    (temporary) => askReviewer(run, temporary, { template, values, work, log, storyRun }),
  );
}

import reviewTemplate from '../../../../prompts/review.md';
import { treeWith } from '../../../git/snapshot';
import type { Change } from '../../../git/status';
import type { Bench } from '../../checkout/storyCheckout';
import { borrow } from '../../checkout/temporaryChanges';
import type { Review } from '../../protocol/events';
import type { Transcript } from '../../store/transcript';
import { askReviewer } from '../../verify/review/askReviewer';
import type { Job } from '../context';
import { promptInput, promptValues } from './prompt';

/** A fresh, read-only agent judges the work against each criterion. */
export async function reviewStory(
  job: Job,
  bench: Bench,
  changes: Change[],
  log: Transcript,
): Promise<Review | undefined> {
  const { run } = job.stream;
  const work = { from: bench.snapshot.tree, to: await treeWith(bench.root, bench.snapshot, changes) };
  const template = run.customs.prompts.get('review') ?? reviewTemplate;
  const values = promptValues(promptInput(job, bench));
  return borrow(run.journal, bench.slot, { ...bench.record, ignored: bench.snapshot.ignored }, (lent) =>
    askReviewer(run, lent, { template, values, work, log, job }),
  );
}

import reviewTemplate from '../../../../prompts/review.md';
import type { StoryCheckout } from '../../checkout/storyCheckout';
import { withTemporaryChanges } from '../../checkout/temporaryChanges';
import type { Transcript } from '../../store/transcript';
import type { Submission } from '../../verify/gates';
import { askReviewer, reviews } from '../../verify/review/askReviewer';
import type { StoryRun } from '../context';
import { type AttemptId, callAgent } from './callAgent';
import { promptInput, promptValues } from './prompt';

/** Has a fresh, read-only agent judge the work against each criterion. Undefined where stories are not reviewed. */
export function storyReviewer(
  storyRun: StoryRun,
  checkout: StoryCheckout,
  attempt: AttemptId,
  log: Transcript,
): Submission['review'] {
  const { run, story, name, isReviewFix } = storyRun;
  if (isReviewFix || !reviews(run.settings, name, 'story')) return undefined;
  return async (candidate) => {
    const { snapshot, record, slot } = checkout;
    const request = {
      template: run.templates.prompts.get('review') ?? reviewTemplate,
      values: promptValues(promptInput(storyRun, checkout)),
      work: await candidate.range(),
      hasCriteria: story.criteria.length > 0,
      log,
    };
    return withTemporaryChanges(run.journal, slot, { ...record, ignored: snapshot.ignored }, (temporary) =>
      askReviewer(temporary, {
        ...request,
        callReviewer: (prompt, agentLog) =>
          callAgent(run, temporary, { role: 'review', prompt, log: agentLog, attempt }),
      }),
    );
  };
}

import { oneLine, shorten } from '../../../base/text';
import { proofLevel } from '../../protocol/proof';
import type { Review } from '../../protocol/values';
import { type Gate, needsReview, type Objection, type Reviewer } from '../gates';
import { feedbackOf } from './verdict';

export function reviewerApproves({ judges, ofStory }: Reviewer): Gate {
  return async (submission) => {
    if (judges === 'none' || (judges === 'unproven' && proofLevel(submission.evidence, false) === 'proven'))
      return {};
    const review = await ofStory(submission);
    const unread = `${judges === 'all' ? 'The checks passed, but' : 'No test proves the story, and'} the reviewer twice gave no verdict that Ralph could read.`;
    return { evidence: { review }, objection: objectionOf(review, 'The reviewer rejected it.', unread) };
  };
}

export function objectionOf(
  review: Review | undefined,
  rejected: string,
  unread: string,
): Objection | undefined {
  if (!review) return needsReview(unread);
  const feedback = feedbackOf(review);
  return review.approved
    ? undefined
    : {
        is: 'failed',
        failure: {
          reason: `${rejected} ${shorten(oneLine(feedback), 200)}`.trim(),
          detail: feedback,
          problems: [{ code: 'reviewer-objects' }],
        },
      };
}

/** What has to hold before a story is done. Each gate gives evidence, or a reason to retry or to ask the user. */
import type { AgentResult } from '../../agents/call';
import type { Verdict } from '../../agents/verdict';
import { listed, oneLine, shorten } from '../../base/text';
import type { Story } from '../../prd/model';
import type { Candidate } from '../checkout/candidate';
import { reconcileAfterAgent } from '../checkout/reconcile';
import { isGenerated } from '../checkout/recoveryRecord';
import type { RepoSession } from '../checkout/session';
import type { StoryCheckout } from '../checkout/storyCheckout';
import type { CheckResult, Failure, Review } from '../protocol/values';
import type { Transcript } from '../store/transcript';
import type { CheckList } from './checks';
import { guardReason } from './guards/guards';
import { feedbackOf } from './review/verdict';

/** What the gates judge. */
export interface Submission {
  session: RepoSession;
  checkout: StoryCheckout;
  story: Story;
  candidate: Candidate;
  verdict: Verdict;
  checks: CheckList;
  log: Transcript;

  /** Absent where stories are not reviewed. Gives nothing if no verdict could be read. */
  review?: (candidate: Candidate) => Promise<Review | undefined>;
}

export interface Evidence {
  checks: CheckResult[];
  review?: Review;
}

export type Objection =
  | {
      is: 'failed';
      failure: Failure;
      /** No further attempt can help. */
      isFinal?: boolean;
      /** It may be a false alarm, so once the attempts are spent the user decides. */
      isReviewable?: boolean;
    }
  | { is: 'needs-review'; reason: string; problems?: Failure['problems'] };

export interface Finding {
  evidence?: Partial<Evidence>;
  objection?: Objection;
  /** The candidate from here on, where the gate has changed it. */
  candidate?: Candidate;
}

export type Gate = (submission: Submission) => Finding | Promise<Finding>;

export interface Judgement {
  candidate: Candidate;
  evidence: Evidence;
  objection?: Objection;
}

/** Asks the gates in turn, until one objects. */
export async function passGates(gates: readonly Gate[], submission: Submission): Promise<Judgement> {
  let judgement: Judgement = { candidate: submission.candidate, evidence: { checks: [] } };
  for (const gate of gates) {
    const {
      candidate = judgement.candidate,
      evidence,
      objection,
    } = await gate({ ...submission, candidate: judgement.candidate });
    judgement = { candidate, evidence: { ...judgement.evidence, ...evidence }, objection };
    if (objection) break;
  }
  return judgement;
}

export function failed(reason: string, detail?: string): Objection {
  return { is: 'failed', failure: { reason, detail } };
}

export function needsReview(reason: string): Objection {
  return { is: 'needs-review', reason };
}

export function agentSucceeded({ error, finalText }: AgentResult): Gate {
  return ({ story, verdict }) => {
    if (error?.class === 'context') {
      const reason = `The story does not fit in the model's context (${error.message}). Split it.`;
      return {
        objection: {
          is: 'failed',
          failure: { reason, problems: [{ code: 'story-too-large', story: story.id }] },
          isFinal: true,
        },
      };
    }
    if (error)
      return {
        objection: failed(`The agent failed. ${error.message}`, verdict.summary || finalText.slice(-2000)),
      };
    if (verdict.says !== 'failure') return {};
    return {
      objection: failed(
        `The agent reported FAILURE${verdict.reason ? `: ${verdict.reason}` : '.'}`,
        verdict.summary || undefined,
      ),
    };
  };
}

export const hasWork: Gate = ({ checkout, candidate: { work }, verdict, review }) => {
  if (work.isRewound)
    return {
      objection: failed(
        'The agent reset or left the branch, so its work was set aside. Work on top of the current commit.',
      ),
    };
  if (work.changes.some(({ path }) => !isGenerated(checkout.record, path))) return {};
  if (work.leftOut.length > 0)
    return {
      objection: failed(`The agent changed only ${listed(work.leftOut)}, which git would not record.`),
    };
  if (!verdict.says) return { objection: failed('The agent changed nothing.') };
  // A reviewer can tell whether the story was done already.
  if (review) return {};
  return {
    objection: needsReview(
      verdict.reason || 'The agent changed nothing and says that the story is done already.',
    ),
  };
};

export const guardsPass: Gate = async ({ checkout, story, candidate, checks }) => {
  const reason = await guardReason(story, checkout, candidate, checks.commands(checkout, story));
  return { objection: reason === undefined ? undefined : needsReview(reason) };
};

export const reviewerApproves: Gate = async ({ checkout, candidate, review: askReviewer }) => {
  if (!askReviewer) return {};
  const review = await askReviewer(candidate);
  // The user may have committed or saved meanwhile, which landing then finds.
  await reconcileAfterAgent(checkout);
  if (!review)
    return {
      objection: needsReview(
        'The checks passed, but the reviewer twice gave no verdict that Ralph could read.',
      ),
    };
  const feedback = feedbackOf(review);
  const rejection = failed(`The reviewer rejected it. ${shorten(oneLine(feedback), 200)}`.trim(), feedback);
  return { evidence: { review }, objection: review.approved ? undefined : rejection };
};

/** What has to hold before a story is done. Each gate gives evidence, or a reason to retry or to ask the user. */
import type { AgentResult } from '../../agents/call';
import type { Verdict } from '../../agents/verdict';
import { oneLine, shorten } from '../../base/text';
import type { Change } from '../../git/status';
import type { Story } from '../../prd/model';
import { reconcileAfterAgent, type Work } from '../checkout/reconcile';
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
  work: Work;
  verdict: Verdict;
  checks: CheckList;
  log: Transcript;
  /** Files that only the `on-start` hook wrote, which are no sign that the agent did anything. */
  hookPaths?: readonly string[];
  /** Absent where stories are not reviewed. Gives nothing if no verdict could be read. */
  review?: (changes: Change[]) => Promise<Review | undefined>;
}

export interface Evidence {
  checks: CheckResult[];
  review?: Review;
}

export type Objection =
  { is: 'failed'; failure: Failure; isFinal?: boolean } | { is: 'needs-review'; reason: string };

interface Finding {
  evidence?: Partial<Evidence>;
  objection?: Objection;
  /** The work, where the gate has changed it. */
  work?: Work;
}

export type Gate = (submission: Submission) => Finding | Promise<Finding>;

export interface Judgement {
  work: Work;
  evidence: Evidence;
  objection?: Objection;
}

/** Asks the gates in turn, until one objects. */
export async function passGates(gates: readonly Gate[], submission: Submission): Promise<Judgement> {
  let judgement: Judgement = { work: submission.work, evidence: { checks: [] } };
  for (const gate of gates) {
    const {
      work = judgement.work,
      evidence,
      objection,
    } = await gate({ ...submission, work: judgement.work });
    judgement = { work, evidence: { ...judgement.evidence, ...evidence }, objection };
    if (objection) break;
  }
  return judgement;
}

export function failed(reason: string, detail?: string): Objection {
  return { is: 'failed', failure: { reason, detail } };
}

function needsReview(reason: string): Objection {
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

export const hasWork: Gate = ({ work, verdict, hookPaths, review }) => {
  if (work.isRewound)
    return {
      objection: failed(
        'The agent reset or left the branch, so its work was set aside. Work on top of the current commit.',
      ),
    };
  const hookFiles = new Set(hookPaths);
  if (work.changes.some(({ path }) => !hookFiles.has(path))) return {};
  if (!verdict.says) return { objection: failed('The agent changed nothing.') };
  // A reviewer can tell whether the story was done already.
  if (review) return {};
  return {
    objection: needsReview(
      verdict.reason || 'The agent changed nothing and says that the story is done already.',
    ),
  };
};

export const checksPass: Gate = async ({ session, checkout, story, work, checks, log }) => {
  const { results, failure } = await checks.run(session, checkout, log, { story });
  return {
    evidence: { checks: results },
    objection: failure && { is: 'failed', failure },
    // A check may write files too, such as a lockfile.
    work: results.length > 0 ? { ...(await reconcileAfterAgent(checkout)), tampered: work.tampered } : work,
  };
};

export const guardsPass: Gate = async ({ checkout, story, work, checks }) => {
  const reason = await guardReason(story, checkout, { ...work, checks: checks.commands(checkout, story) });
  return { objection: reason === undefined ? undefined : needsReview(reason) };
};

export const reviewerApproves: Gate = async ({ work, review: askReviewer }) => {
  if (!askReviewer) return {};
  const review = await askReviewer(work.changes);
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

/** One attempt at a story. "When a story is done" in docs/running.md describes the same steps. */
import { readVerdict, type Verdict } from '../../../agents/verdict';
import { reconcileAfterAgent } from '../../checkout/reconcile';
import type { StoryCheckout } from '../../checkout/storyCheckout';
import type { VerifiedStory } from '../../checkout/verifiedStory';
import type { Failure } from '../../protocol/values';
import type { Transcript } from '../../store/transcript';
import {
  agentSucceeded,
  checksPass,
  guardsPass,
  hasWork,
  passGates,
  reviewerApproves,
} from '../../verify/gates';
import type { StoryRun } from '../context';
import { type AttemptId, callAgent } from './callAgent';
import { commitStory, type Outcome } from './commitStory';
import { buildPrompt, promptInput } from './prompt';
import { storyReviewer } from './review';
import { withHolds } from './steps';

export interface Attempt extends AttemptId {
  lastFailure?: Failure;
  /** Files that only the `on-start` hook has written. */
  hookPaths: readonly string[];
  log: Transcript;
}

export async function takeStoryToDone(
  storyRun: StoryRun,
  checkout: StoryCheckout,
  attempt: Attempt,
): Promise<Outcome> {
  const { run, story, checks } = storyRun;
  const { log, hookPaths } = attempt;

  // A fresh agent gets the story.
  const prompt = buildPrompt(promptInput(storyRun, checkout, attempt.lastFailure));
  const result = await callAgent(run, checkout, { role: 'build', prompt, log, attempt });
  const verdict = readVerdict(result.finalText, prompt);

  return withHolds(run, checkout, async () => {
    const work = await reconcileAfterAgent(checkout);

    // The story is done only when all of these hold.
    const gates = [agentSucceeded(result), hasWork, checksPass, guardsPass, reviewerApproves];
    const review = storyReviewer(storyRun, checkout, attempt, log);
    const judgement = await passGates(gates, {
      session: run,
      checkout,
      story,
      work,
      verdict,
      checks,
      log,
      hookPaths,
      review,
    });
    if (judgement.objection) return { ...judgement.objection, evidence: judgement.evidence };

    // One commit holds the code, the tick and the progress entry.
    return commitStory(storyRun, checkout, judgement, { verdict, kind: landingKind(storyRun, verdict) }, log);
  });
}

function landingKind({ story, isReviewFix }: StoryRun, verdict: Verdict): VerifiedStory['kind'] {
  if (story.humanReview === 'after' || verdict.says === 'needs-review') return 'awaits-review';
  return isReviewFix ? 'review-fix' : 'done';
}

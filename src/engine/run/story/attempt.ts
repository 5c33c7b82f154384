/** One attempt at a story. "When a story is done" in docs/running.md describes the same steps. */
import { readVerdict, type Verdict } from '../../../agents/verdict';
import { Candidate } from '../../checkout/candidate';
import type { StoryCheckout } from '../../checkout/storyCheckout';
import type { VerifiedStory } from '../../checkout/verifiedStory';
import type { Failure } from '../../protocol/values';
import { withEvidenceFolder } from '../../store/evidence';
import type { Transcript } from '../../store/transcript';
import { agentSucceeded, hasWork } from '../../verify/agentsWord';
import { checksPass } from '../../verify/checksPass';
import { holdsNoHugeFile, holdsNoSecret } from '../../verify/contents';
import { passGates } from '../../verify/gates';
import { guardsPass } from '../../verify/guards/guards';
import { reviewerApproves } from '../../verify/review/reviewerApproves';
import { newTestsProve } from '../../verify/tests/newTestsProve';
import { noTestHasVanished, oldTestsHold } from '../../verify/tests/oldTestsHold';
import { trialsLeftNoTrace } from '../../verify/tests/settleTrials';
import { testsStillRun } from '../../verify/tests/testsStillRun';
import type { StoryRun } from '../context';
import { type AttemptId, callAgent } from './callAgent';
import { commitStory, type Outcome } from './commitStory';
import { buildPrompt, promptInput } from './prompt';
import { storyReviewer } from './review';
import { withHolds } from './steps';

export interface Attempt extends AttemptId {
  lastFailure?: Failure;

  log: Transcript;
}

export async function takeStoryToDone(
  storyRun: StoryRun,
  checkout: StoryCheckout,
  attempt: Attempt,
): Promise<Outcome> {
  const { run, story, checks } = storyRun;
  const { log } = attempt;

  // A fresh agent gets the story.
  const prompt = buildPrompt(promptInput(storyRun, checkout, attempt.lastFailure));
  const { result, pictures } = await withEvidenceFolder(run.journal, log, (evidenceDir) =>
    callAgent(run, checkout, { role: 'build', prompt, log, attempt, evidenceDir }),
  );
  const verdict = readVerdict(result.finalText, prompt);

  return withHolds(run, checkout, async () => {
    // Whatever it has changed becomes the candidate for the commit.
    const candidate = await Candidate.build(checkout);

    // The story is done only when all of these hold.
    const reviewer = storyReviewer(storyRun, attempt, verdict);
    const checked = [checksPass, holdsNoSecret, holdsNoHugeFile, testsStillRun];
    const gates = [
      agentSucceeded(result),
      hasWork(reviewer),
      ...checked,
      guardsPass,
      oldTestsHold(reviewer),
      newTestsProve,
      trialsLeftNoTrace,
      reviewerApproves(reviewer),
    ];
    const evidence = { checks: [], pictures };
    const judgement = await passGates(gates, {
      session: run,
      checkout,
      story,
      candidate,
      verdict,
      checks,
      log,
      evidence,
    });
    if (judgement.objection) return { ...judgement.objection, evidence: judgement.evidence };

    // One commit holds the code, the tick and the progress entry.
    return commitStory(
      storyRun,
      checkout,
      judgement,
      { verdict, kind: landingKind(storyRun, verdict) },
      [...checked, noTestHasVanished(reviewer)],
      log,
    );
  });
}

function landingKind({ story, isReviewFix }: StoryRun, verdict: Verdict): VerifiedStory['kind'] {
  if (story.humanReview === 'after' || verdict.says === 'needs-review') return 'awaits-review';
  return isReviewFix ? 'review-fix' : 'done';
}

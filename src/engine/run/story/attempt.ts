/** One attempt at a story. "When a story is done" in docs/running.md describes the same steps. */
import { posix } from 'node:path';
import type { Agent } from '../../../agents/choose';
import { readVerdict, type Verdict } from '../../../agents/verdict';
import { Candidate } from '../../checkout/candidate';
import type { StoryCheckout } from '../../checkout/storyCheckout';
import type { VerifiedStory } from '../../checkout/verifiedStory';
import { readWork } from '../../checkout/work';
import { withAgentFolder } from '../../store/agentFolder';
import type { Transcript } from '../../store/transcript';
import { agentSucceeded, hasWork } from '../../verify/agentsWord';
import { checksPass } from '../../verify/checksPass';
import { conflictsAreSettled } from '../../verify/conflicts';
import { holdsNoHugeFile, holdsNoSecret } from '../../verify/contents';
import { needsReview, passGates } from '../../verify/gates';
import { guardsPass } from '../../verify/guards/guards';
import { reviewerApproves } from '../../verify/review/reviewerApproves';
import { newTestsProve } from '../../verify/tests/newTestsProve';
import { noTestHasVanished, oldTestsHold } from '../../verify/tests/oldTestsHold';
import { trialsLeftNoTrace } from '../../verify/tests/settleTrials';
import { testsStillRun } from '../../verify/tests/testsStillRun';
import type { StoryRun } from '../context';
import { type EarlierWork, lastFailed } from '../prompt/attempts';
import { promptInput } from '../prompt/input';
import { buildPrompt } from '../prompt/prompt';
import { type AttemptId, callAgent } from './callAgent';
import { commitStory, type Outcome } from './commitStory';
import { storyReviewer } from './review';
import { withHolds } from './steps';

export interface Attempt extends AttemptId {
  log: Transcript;
  isLast?: boolean;
}

export async function takeStoryToDone(
  storyRun: StoryRun,
  checkout: StoryCheckout,
  attempt: Attempt,
): Promise<Outcome> {
  const { run, story, checks } = storyRun;
  const { log } = attempt;

  // A fresh agent gets the story.
  const earlier = await earlierWork(storyRun, checkout, attempt);
  const failures = [earlier.inherited, ...earlier.attempts.map(({ end }) => end?.failure)];
  const prdName = posix.basename(checkout.paths.prd);
  // A worktree's PRD is only a copy.
  checkout.record.mayFormatPrd =
    !checkout.record.isWorktree && failures.some((failure) => failure?.detail?.includes(prdName));
  const { result: verdict, pictures } = await withAgentFolder(
    run.journal,
    log,
    earlier.log,
    async (folder) => {
      const promptFor = async (agent: Agent, isRepeat: boolean): Promise<string> =>
        buildPrompt(
          { ...promptInput(storyRun, checkout), agent },
          {
            ...earlier,
            ...(isRepeat && { changes: (await readWork(checkout)).changes }),
            isResumed: earlier.isResumed && !isRepeat,
            log: folder.lastLog,
            mayFormatPrd: checkout.record.mayFormatPrd,
          },
        );
      const result = await callAgent(run, checkout, {
        role: 'build',
        promptFor,
        isLastAttempt: attempt.isLast,
        log,
        attempt,
        folder,
      });
      return { ...readVerdict(result.finalText, result.prompt), result };
    },
  );

  const outcome = await withHolds(run, checkout, async (): Promise<Outcome> => {
    // Whatever it has changed becomes the candidate for the commit.
    const candidate = await Candidate.build(checkout);

    // The story is done only when all of these hold.
    const reviewer = storyReviewer(storyRun, attempt, verdict);
    const checked = [checksPass, holdsNoSecret, holdsNoHugeFile, testsStillRun];
    const gates = [
      agentSucceeded(verdict.result),
      conflictsAreSettled(earlier.attempts),
      hasWork(reviewer),
      ...checked,
      guardsPass,
      oldTestsHold(reviewer),
      newTestsProve,
      trialsLeftNoTrace,
      reviewerApproves(reviewer),
    ];
    const evidence = { checks: [], pictures, agent: verdict.result.agent.name };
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

    // A done story has its tick already, so nothing may be committed for it before the user has seen it.
    const kind = landingKind(storyRun, verdict);
    if (kind === 'awaits-review' && story.done)
      return {
        ...needsReview(verdict.reason || 'The story asks for a person to review it.'),
        evidence: judgement.evidence,
      };

    // One commit holds the code, the tick and the progress entry.
    return commitStory(
      storyRun,
      checkout,
      judgement,
      { verdict, kind },
      [...checked, noTestHasVanished(reviewer)],
      log,
    );
  });
  return { ...outcome, verdict };
}

async function earlierWork(
  { run, ref, checks }: StoryRun,
  checkout: StoryCheckout,
  { number }: Attempt,
): Promise<EarlierWork> {
  // The last one is this attempt itself.
  const attempts = run.journal.state.recordOf(ref)?.unlanded.slice(0, -1) ?? [];
  const hasBegun = attempts.length > 0 || checkout.isResumed;
  const changes = hasBegun ? (await readWork(checkout)).changes : [];
  const log = lastFailed(attempts)?.start.log ?? checks.inherited?.log;
  const kept = run.journal.state.recordOf(ref)?.kept?.ref;
  return { attempts, changes, isResumed: number === 1, inherited: checks.inherited, log, kept };
}

function landingKind({ story, isReviewFix }: StoryRun, verdict: Verdict): VerifiedStory['kind'] {
  if (story.humanReview === 'after' || verdict.says === 'needs-review') return 'awaits-review';
  return isReviewFix ? 'review-fix' : 'done';
}

/** Everything that has to hold before a story is done, in the order in which Ralph looks. */
import type { Verdict } from '../../agents/verdict';
import { oneLine, shorten } from '../../base/text';
import type { Landing, Verified } from '../checkout/land';
import { reconcileAfterAgent, type Work } from '../checkout/reconcile';
import type { StoryCheckout } from '../checkout/storyCheckout';
import type { CheckResult, Failure, Review } from '../protocol/events';
import type { StoryRun } from '../run/context';
import { reviewStory } from '../run/story/review';
import type { Transcript } from '../store/transcript';
import { guardReason } from './guards/guards';
import { reviews } from './review/askReviewer';
import { feedbackOf } from './review/verdict';

export type Outcome =
  | { is: 'landed'; verified: Verified; landing: Exclude<Landing, { failure: Failure }> }
  | { is: 'failed'; failure: Failure; isFinal?: boolean }
  | { is: 'doubtful'; reason: string };

/** What an attempt has found out so far. It is recorded however the attempt ends. */
export interface Findings {
  log: Transcript;
  checks: CheckResult[];
  review?: Review;
  /** Files that the `on-start` hook wrote, which are no sign that the agent did anything. */
  hookPaths: string[];
}

export function failed(reason: string, detail?: string): Outcome {
  return { is: 'failed', failure: { reason, detail } };
}

export async function verifyAndLand(
  storyRun: StoryRun,
  checkout: StoryCheckout,
  verdict: Verdict,
  findings: Findings,
): Promise<Outcome> {
  const { run, checks, paths } = storyRun.prdRun;
  // A person who approves has answered for what the guards and the reviewer would ask.
  const isApproved = storyRun.attempt === 0;
  const isReviewed = !isApproved && !storyRun.isReviewFix && reviews(run.settings, paths.prd, 'story');

  let work = await reconcileAfterAgent(checkout);
  const { tampered } = work;
  if (work.isRewound)
    return failed(
      'The agent reset or left the branch, so its work was set aside. Work on top of the current commit.',
    );
  if (!isApproved && !work.changes.some(({ path }) => !findings.hookPaths.includes(path))) {
    if (!verdict.says) return failed('The agent changed nothing.');
    if (!isReviewed)
      return {
        is: 'doubtful',
        reason: verdict.reason || 'The agent changed nothing and says that the story is done already.',
      };
  }

  const { results, failure } = await checks.run(run, checkout, findings.log, storyRun);
  findings.checks = results;
  // A check may write files too, such as a lockfile.
  if (results.length > 0) work = await reconcileAfterAgent(checkout);
  if (failure) return { is: 'failed', failure };

  const commands = checks.commands(checkout, storyRun.story);
  const reason = isApproved
    ? undefined
    : await guardReason(storyRun.story, checkout, { ...work, tampered, checks: commands });
  if (reason) return { is: 'doubtful', reason };

  if (isReviewed) {
    const review = (findings.review = await reviewStory(storyRun, checkout, work.changes, findings.log));
    if (!review)
      return {
        is: 'doubtful',
        reason: 'The checks passed, but the reviewer twice gave no verdict that Ralph could read.',
      };
    const feedback = feedbackOf(review);
    if (!review.approved)
      return failed(`The reviewer rejected it. ${shorten(oneLine(feedback), 200)}`.trim(), feedback);
  }

  const ticks = isApproved || (storyRun.story.humanReview !== 'after' && verdict.says !== 'needs-review');
  const changes = await changesToCommit(storyRun, work);
  return landOn(
    storyRun,
    checkout,
    { changes, checks: results, review: findings.review, verdict, ticks },
    findings.log,
  );
}

export async function landOn(
  storyRun: StoryRun,
  checkout: StoryCheckout,
  verified: Verified,
  log: Transcript,
): Promise<Outcome> {
  const landing = await storyRun.prdRun.isolation.land(storyRun, checkout, verified, log);
  return 'failure' in landing
    ? { is: 'failed', failure: landing.failure }
    : { is: 'landed', verified, landing };
}

/** A person's edits are never committed without asking. */
async function changesToCommit(
  { prdRun, story }: StoryRun,
  { changes, shared }: Work,
): Promise<Work['changes']> {
  if (shared.length === 0 || !prdRun.run.settings.commit) return changes;
  const answer = await prdRun.run.control.hold({
    kind: 'held',
    message: `${story.id} is ready to commit, but both you and the agent changed ${shared.length > 1 ? 'these files' : shared.join()}.`,
    details: shared.length > 1 ? shared : undefined,
    choices: ['Commit with My Edits', 'Leave Uncommitted'],
    hint: 'All work is kept. Run Ralph again to commit it with your edits.',
  });
  return answer?.choice === 'Commit with My Edits'
    ? changes
    : changes.filter(({ path }) => !shared.includes(path));
}

/** Gives a story its attempts, until it is done, has failed or needs review. */
import type { StoryCheckout } from '../../checkout/storyCheckout';
import { asGenerated } from '../../checkout/work';
import { notice } from '../../store/journal';
import { inStep } from '../../store/step';
import type { StoryRun } from '../context';
import { runHook } from '../hooks';
import { type Attempt, takeStoryToDone } from './attempt';
import { agentEnvironment } from './callAgent';
import { forReview, type Outcome } from './commitStory';
import { applyKeptWork, recordAttempt, withStoryCheckout } from './steps';

export function buildStory(storyRun: StoryRun): Promise<void> {
  const { run, ref } = storyRun;
  return withStoryCheckout(
    storyRun,
    (checkout) => attemptUntilSettled(storyRun, checkout),
    (checkout) => runCompleteHook(storyRun, checkout, run.journal.state.recordOf(ref)?.state),
  );
}

async function attemptUntilSettled(storyRun: StoryRun, checkout: StoryCheckout): Promise<Outcome> {
  const { run, story, ref, isolation } = storyRun;
  const record = run.journal.state.recordOf(ref);
  const conflict = record?.kept && record.resumesKept && (await applyKeptWork(checkout, record.kept));
  if (conflict) notice(run, `${conflict} ${story.id} starts afresh.`);

  for (let number = 1, spent = 0; ; number++) {
    run.budget.spendAttempt();
    const outcome = await recordAttempt(storyRun, checkout, number, async (log) => {
      await runStartHook(storyRun, checkout, { ref, number, log });
      return takeStoryToDone(storyRun, checkout, {
        ref,
        number,
        log,
        isLast: spent > 0 && spent + 1 === run.settings.maxAttempts,
      });
    });
    if (outcome.is !== 'failed' || outcome.isFinal) return outcome;
    // After a conflict the story keeps its turn to land, so that it meets no further one.
    if (!outcome.failure.isConflict) isolation.endTurn(checkout);
    if (outcome.failure.isConflict) run.budget.refundAttempt();
    else if (++spent >= run.settings.maxAttempts)
      return outcome.isReviewable ? forReview(outcome.failure, outcome.evidence) : outcome;
    checkout.enter({ name: 'idle' });
    if (run.templates.hooks.has('on-complete'))
      await asGenerated(checkout, () => runCompleteHook(storyRun, checkout, 'failed'));
    await run.control.waitWhilePaused();
  }
}

async function runStartHook({ run }: StoryRun, checkout: StoryCheckout, attempt: Attempt): Promise<void> {
  if (!run.templates.hooks.has('on-start')) return;
  const env = agentEnvironment(run, checkout, 'build', attempt);
  await asGenerated(checkout, () =>
    runHook(run, 'on-start', { cwd: checkout.folder, env, log: attempt.log }),
  );
}

async function runCompleteHook(
  { run, name, ref }: StoryRun,
  checkout: StoryCheckout,
  outcome: string | undefined,
): Promise<void> {
  if (!run.templates.hooks.has('on-complete')) return;
  const number = run.journal.state.recordOf(ref)?.attempts.at(-1)?.start.attempt ?? 1;
  const env = { ...agentEnvironment(run, checkout, 'build', { ref, number }), RALPH_OUTCOME: outcome };
  await inStep(run, name, 'Hook', (log) => runHook(run, 'on-complete', { cwd: checkout.folder, env, log }));
}

/** Takes one story from pending to done, failed or needs-review. */
import { today } from '../../../base/time';
import { applyRanges } from '../../../git/apply';
import { resetIndex } from '../../../git/snapshot';
import { landingEvent } from '../../checkout/land';
import { recordPaths } from '../../checkout/managedPaths';
import type { StoryCheckout } from '../../checkout/storyCheckout';
import type { Failure, Kept } from '../../protocol/events';
import { notice } from '../../store/journal';
import { inStep } from '../../store/step';
import { failed, type Outcome } from '../../verify/gates';
import type { StoryRun } from '../context';
import { runHook } from '../hooks';
import { attempt } from './attempt';
import { agentEnvironment } from './callAgent';

export async function workOnStory(storyRun: StoryRun): Promise<void> {
  const { isolation, run } = storyRun.prdRun;
  const checkout = await isolation.open(storyRun);
  checkout.record.excused = [...storyRun.prdRun.checks.excused];
  try {
    await record(storyRun, checkout, await attempts(storyRun, checkout));
  } catch (error) {
    await isolation.suspend(storyRun, checkout);
    throw error;
  }
  // The story is settled, so no crash or stop during the hook has anything to take up.
  await isolation.finish(checkout);
  await runCompleteHook(storyRun, checkout, run.journal.state.recordOf(storyRun.ref)?.state);
  isolation.release(checkout);
}

async function attempts(storyRun: StoryRun, checkout: StoryCheckout): Promise<Outcome> {
  const { journal, control, budget, settings } = storyRun.prdRun.run;
  const record = journal.state.recordOf(storyRun.ref);
  const isApproved = record?.state === 'approved' && record.awaits !== 'start';
  const conflicts =
    record?.kept && (isApproved || record.resumesKept) && !checkout.isResumed
      ? await takeUp(checkout, record.kept)
      : [];
  if (conflicts.length > 0) {
    const reason = `The work at ${record?.kept?.ref ?? ''} no longer applies to ${conflicts.join(', ')}.`;
    if (isApproved) return failed(reason);
    notice(checkout, `${reason} ${storyRun.story.id} starts afresh.`);
  }
  if (isApproved) return attempt(storyRun, checkout, undefined);

  let lastFailure: Failure | undefined = record?.done ? undefined : record?.attempts.at(-1)?.end?.failure;
  for (let spent = 0; ;) {
    budget.spendAttempt();
    storyRun.attempt++;
    const outcome = await attempt(storyRun, checkout, lastFailure);
    if (outcome.is !== 'failed' || outcome.isFinal) return outcome;
    // Each conflict means that other work has landed, so these cannot go on for ever.
    if (outcome.failure.isConflict) budget.refundAttempt();
    else if (++spent >= settings.maxAttempts) return outcome;
    lastFailure = outcome.failure;
    checkout.endAgentTurn();
    await runCompleteHook(storyRun, checkout, 'failed');
    await control.waitWhilePaused();
  }
}

function takeUp(checkout: StoryCheckout, kept: Kept): Promise<string[]> {
  checkout.beginAgentTurn();
  return applyRanges(checkout.root, checkout.snapshot, [kept], recordPaths(checkout.paths));
}

async function runCompleteHook(
  storyRun: StoryRun,
  checkout: StoryCheckout,
  outcome: string | undefined,
): Promise<void> {
  const { run, name } = storyRun.prdRun;
  if (!run.templates.hooks.has('on-complete') || storyRun.attempt === 0) return;
  const env = { ...agentEnvironment(run, checkout, 'build', storyRun), RALPH_OUTCOME: outcome };
  await inStep(run, name, 'Hook', (log) => runHook(run, 'on-complete', { cwd: checkout.folder, env, log }));
}

async function record(storyRun: StoryRun, checkout: StoryCheckout, outcome: Outcome): Promise<void> {
  const { ref, prdRun, story } = storyRun;
  const { journal } = prdRun.run;
  if (outcome.is === 'landed') {
    prdRun.checks.noteLanded(outcome.verified.checks, story);
    return journal.append({ ...landingEvent(storyRun, outcome.verified), ...outcome.landing });
  }
  const kept = await checkout.setAside('kept', await checkout.work());
  // The agent may have staged what has just been taken out of the tree.
  await resetIndex(checkout.root, checkout.userPaths());
  if (outcome.is === 'doubtful')
    return journal.append({ type: 'storyNeedsReview', ...ref, reason: outcome.reason, kept, awaits: 'work' });
  journal.append({ type: 'storyFailed', ...ref, reason: outcome.failure.reason, kept });
  prdRun.isolation.noteFailure(storyRun, `Ralph: failed on ${today()}. ${outcome.failure.reason}`);
}

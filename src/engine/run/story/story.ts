/** Takes one story from pending to done, failed or needs-review. */
import { today } from '../../../base/time';
import { applyRanges } from '../../../git/apply';
import { resetIndex } from '../../../git/snapshot';
import { landingEvent } from '../../checkout/land';
import { recordPaths } from '../../checkout/managedPaths';
import type { Bench } from '../../checkout/storyCheckout';
import type { Failure, Kept } from '../../protocol/events';
import { notice } from '../../store/journal';
import { inStep } from '../../store/step';
import { failed, type Outcome } from '../../verify/gates';
import type { Job } from '../context';
import { runHook } from '../hooks';
import { attempt } from './attempt';
import { agentEnvironment } from './callAgent';

export async function workOnStory(job: Job): Promise<void> {
  const { site, run } = job.stream;
  const bench = await site.open(job);
  bench.record.excused = [...job.stream.checks.excused];
  try {
    await record(job, bench, await attempts(job, bench));
  } catch (error) {
    await site.suspend(job, bench);
    throw error;
  }
  // The story is settled, so no crash or stop during the hook has anything to take up.
  await site.settle(bench);
  await runCompleteHook(job, bench, run.journal.state.recordOf(job.ref)?.state);
  site.release(bench);
}

async function attempts(job: Job, bench: Bench): Promise<Outcome> {
  const { journal, control, budget, settings } = job.stream.run;
  const past = journal.state.recordOf(job.ref);
  const isApproved = past?.state === 'approved' && past.awaits !== 'start';
  const conflicts =
    past?.kept && (isApproved || past.resumesKept) && !bench.isResumed ? await takeUp(bench, past.kept) : [];
  if (conflicts.length > 0) {
    const reason = `The work at ${past?.kept?.ref ?? ''} no longer applies to ${conflicts.join(', ')}.`;
    if (isApproved) return failed(reason);
    notice(bench, `${reason} ${job.story.id} starts afresh.`);
  }
  if (isApproved) return attempt(job, bench, undefined);

  let lastFailure: Failure | undefined = past?.done ? undefined : past?.attempts.at(-1)?.end?.failure;
  for (let spent = 0; ;) {
    budget.spendAttempt();
    job.attempt++;
    const outcome = await attempt(job, bench, lastFailure);
    if (outcome.is !== 'failed' || outcome.isFinal) return outcome;
    // Each conflict means that other work has landed, so these cannot go on for ever.
    if (outcome.failure.isConflict) budget.refundAttempt();
    else if (++spent >= settings.maxAttempts) return outcome;
    lastFailure = outcome.failure;
    bench.rest();
    await runCompleteHook(job, bench, 'failed');
    await control.checkpoint();
  }
}

function takeUp(bench: Bench, kept: Kept): Promise<string[]> {
  bench.checkpoint();
  return applyRanges(bench.root, bench.snapshot, [kept], recordPaths(bench.paths));
}

async function runCompleteHook(job: Job, bench: Bench, outcome: string | undefined): Promise<void> {
  const { run, name } = job.stream;
  if (!run.customs.hooks.has('on-complete') || job.attempt === 0) return;
  const env = { ...agentEnvironment(run, bench, 'build', job), RALPH_OUTCOME: outcome };
  await inStep(run, name, 'Hook', (log) => runHook(run, 'on-complete', { cwd: bench.folder, env, log }));
}

async function record(job: Job, bench: Bench, outcome: Outcome): Promise<void> {
  const { ref, stream, story } = job;
  const { journal } = stream.run;
  if (outcome.is === 'landed') {
    stream.checks.noteLanded(outcome.verified.checks, story);
    return journal.append({ ...landingEvent(job, outcome.verified), ...outcome.landing });
  }
  const kept = await bench.setAside('kept', await bench.work());
  // The agent may have staged what has just been taken out of the tree.
  await resetIndex(bench.root, bench.personalPaths());
  if (outcome.is === 'doubtful')
    return journal.append({ type: 'storyNeedsReview', ...ref, reason: outcome.reason, kept, awaits: 'work' });
  journal.append({ type: 'storyFailed', ...ref, reason: outcome.failure.reason, kept });
  stream.site.noteFailure(job, `Ralph: failed on ${today()}. ${outcome.failure.reason}`);
}

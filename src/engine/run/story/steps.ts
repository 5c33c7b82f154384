/** What surrounds the work on any story, whether an agent builds it or the user has approved it. */
import { RalphError } from '../../../base/errors';
import { today } from '../../../base/time';
import { applyKept, keepWork, undoChanges } from '../../checkout/keep';
import type { StoryCheckout } from '../../checkout/storyCheckout';
import { commitTakenBackTicks } from '../../checkout/tickCorrection';
import { readWork } from '../../checkout/work';
import type { Kept } from '../../protocol/values';
import { Transcript } from '../../store/transcript';
import type { Run, StoryRun } from '../context';
import type { Outcome } from './commitStory';

/**
 * Opens a checkout for the story, and records how `work` ends. `afterwards` runs once the story is settled,
 * so a crash or a stop during it leaves nothing to take up.
 */
export async function withStoryCheckout(
  storyRun: StoryRun<Run>,
  work: (checkout: StoryCheckout) => Promise<Outcome>,
  afterwards?: (checkout: StoryCheckout) => Promise<void>,
): Promise<void> {
  const { isolation, checks, ref } = storyRun;
  const checkout = await isolation.open(ref);
  checkout.record.excused = [...checks.excused];
  checkout.record.checkOutputs = checks.outputs;
  checkout.record.counted = [...checks.history.counted];
  try {
    await recordOutcome(storyRun, checkout, await work(checkout));
  } catch (error) {
    await isolation.suspend(checkout);
    throw error;
  } finally {
    isolation.endTurn(checkout);
  }
  await isolation.finish(checkout);
  await afterwards?.(checkout);
  isolation.release(checkout);
}

async function recordOutcome(
  storyRun: StoryRun<Run>,
  checkout: StoryCheckout,
  outcome: Outcome,
): Promise<void> {
  const {
    run: { journal },
    ref,
    story,
    checks,
    isolation,
  } = storyRun;
  if (outcome.is === 'landed') {
    checks.noteLanded(outcome.evidence.checks, story);
    return journal.append(outcome.event);
  }
  const work = await readWork(checkout);
  const kept = await keepWork(checkout, work);

  journal.append(
    outcome.is === 'needs-review'
      ? {
          type: 'storyNeedsReview',
          ...ref,
          reason: outcome.reason,
          problems: outcome.problems,
          kept,
          awaits: 'work',
        }
      : { type: 'storyFailed', ...ref, reason: outcome.failure.reason, kept },
  );
  // The work is kept now, so after a crash whatever is left of it in the files is undone.
  checkout.record.isTemporary = true;
  checkout.enter({ name: 'idle' });
  if (kept) await undoChanges(checkout, work.changes, kept);
  await commitTakenBackTicks(checkout);
  if (outcome.is === 'failed' && !story.done)
    isolation.noteFailure(storyRun, `Ralph: failed on ${today()}. ${outcome.failure.reason}`);
}

/** Gives `work` a transcript, and records the attempt's start and end, however it ends. */
export async function recordAttempt(
  { run, name, prd, story, ref }: StoryRun<Run>,
  checkout: StoryCheckout,
  attempt: number,
  work: (log: Transcript) => Promise<Outcome>,
): Promise<Outcome> {
  const log = new Transcript(run.journal.dir, run.id, `${story.id}-${attempt}`);
  await checkout.beginAgentTurn();
  const others = story.batch?.slice(1).map((other) => run.journal.state.refOf(name, prd, other));
  run.journal.append({
    type: 'attemptStarted',
    ...ref,
    title: story.title,
    attempt,
    log: log.name,
    with: others,
  });
  let outcome: Outcome | undefined;
  try {
    return (outcome = await work(log));
  } finally {
    log.close();
    const failure =
      outcome?.is === 'failed'
        ? { ...outcome.failure, detail: outcome.failure.detail?.slice(-5200) }
        : undefined;
    run.journal.append({
      type: 'attemptEnded',
      ...ref,
      log: log.name,
      failure,
      summary: outcome?.verdict?.summary || undefined,
      patterns: outcome?.verdict?.patterns.length ? outcome.verdict.patterns : undefined,
      checks: [],
      ...outcome?.evidence,
    });
  }
}

/** Puts kept work back into the files. Returns why it cannot, if so. */
export async function applyKeptWork(checkout: StoryCheckout, kept: Kept): Promise<string | undefined> {
  // A resumed story has its work in the files already.
  if (checkout.isResumed) return undefined;
  const { record } = checkout;
  const { isTemporary } = record;
  // Half of it must not pass for the story's work.
  record.isTemporary = true;
  checkout.save();
  const conflicts = await applyKept(checkout, kept);
  record.isTemporary = isTemporary;
  return conflicts.length > 0
    ? `The work at ${kept.ref} no longer applies to ${conflicts.join(', ')}.`
    : undefined;
}

/** Holds the run for what only the user can fix, and then does the step again from its start. */
export async function withHolds<T>(
  { control }: Run,
  checkout: StoryCheckout,
  step: () => Promise<T>,
): Promise<T> {
  const { managed, gitSetup } = checkout;
  for (;;) {
    try {
      return await step();
    } catch (error) {
      if (!(error instanceof RalphError)) throw error;
      const changedByAgent = new Set(managed.changed());
      await control.holdFor(error.message);
      // What has changed during the hold is the user's doing.
      gitSetup.forget();
      checkout.hooks = await gitSetup.begin(checkout.slot, checkout.record.checkout);
      for (const path of managed.changed())
        if (!changedByAgent.has(path)) managed.accept(path, managed.current(path));
    }
  }
}

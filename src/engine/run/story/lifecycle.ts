/** What surrounds the work on any story, whether an agent builds it or the user has approved it. */
import type { Verdict } from '../../../agents/verdict';
import { RalphError } from '../../../base/errors';
import { listed } from '../../../base/text';
import { today } from '../../../base/time';
import { resolveCommit } from '../../../git/history';
import { cherryPick, emptyCandidate, holdCommit } from '../../landing/candidate';
import { keepLeftOut, keepWork } from '../../landing/keep';
import type { Landing } from '../../landing/land';
import { OpenStory } from '../../landing/openStory';
import { writeFailureNote } from '../../landing/records';
import { settleSlot } from '../../landing/settle';
import { awaitsLanding } from '../../protocol/storyRecord';
import type { Evidence } from '../../protocol/values';
import { Transcript } from '../../store/transcript';
import type { Objection } from '../../verify/gates';
import { LentCheckout } from '../../worktrees/lentCheckout';
import type { Run, StoryRun } from '../context';
import { noteConfinedWork } from '../start/sandbox';

/** How an attempt has ended, and what the gates found. */
export type Outcome = (Objection | Extract<Landing, { is: 'landed' }>) & {
  evidence: Evidence;
  verdict?: Verdict;
};

/** Gives the story a slot, and an empty candidate on the newest commit. If `work` is cut short, what it has is kept. */
export function withOpenStory(
  { run, ref, prdFiles, target }: StoryRun<Run>,
  work: (open: OpenStory) => Promise<void>,
): Promise<void> {
  return run.worktrees.withSlot(async (slot) => {
    const open = new OpenStory({ session: run, slot, prdFiles, target }, ref);
    try {
      open.candidate = emptyCandidate(await target.tip());
      await Promise.all([holdCommit(run.journal, slot, open.candidate.parent), run.worktrees.source.files()]);
      await work(open);
    } catch (error) {
      await settleSlot(run, slot.name, slot.agent instanceof LentCheckout ? slot.agent : undefined);
      if (run.journal.state.recordOf(ref)?.state === 'running')
        run.journal.append({ type: 'storyInterrupted', ...ref });
      throw error;
    } finally {
      open.endTurn();
    }
  });
}

/** Makes work that was stopped or approved the candidate. Returns why it cannot, if so. */
export async function takeUpKeptWork(
  { run, ref, paths }: StoryRun<Run>,
  open: OpenStory,
): Promise<string | undefined> {
  const record = run.journal.state.recordOf(ref);
  const kept = (record?.resumesKept === true || awaitsLanding(record)) && record?.kept;
  if (!kept) return undefined;
  if (!(await resolveCommit(run.project.root, kept.to))) return `The work at ${kept.ref} is gone.`;
  const { candidate, conflicts } = await cherryPick(run, open.slot, paths, kept, open.candidate.parent);
  if (conflicts.length > 0) return `The work at ${kept.ref} no longer applies to ${listed(conflicts)}.`;
  open.candidate = candidate;
  return undefined;
}

/** Gives `work` a transcript, and records the attempt's start and end, however it ends. */
export async function recordAttempt(
  { run, name, prd, story, ref }: StoryRun<Run>,
  attempt: number,
  work: (log: Transcript) => Promise<Outcome>,
): Promise<Outcome> {
  const log = new Transcript(run.journal.dir, run.id, `${story.id}-${attempt}`);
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

/** A failure that may be a false alarm is left to the user. */
export async function recordOutcome(
  { run, ref, story, checks, prdFiles, target }: StoryRun<Run>,
  open: OpenStory,
  outcome: Outcome,
): Promise<void> {
  const { journal } = run;
  const place = { run: run.id, story: story.id, root: open.slot.agent.root };
  if (outcome.is === 'landed') {
    noteConfinedWork(run);
    checks.noteLanded(outcome.evidence.checks, story);
    journal.append(outcome.event);
    keepLeftOut(run, place, open.leftOut);
  } else {
    const { parent, commit, changes } = open.candidate;
    const work = changes.length > 0 ? { from: parent, to: commit } : undefined;
    // An approval that fails leaves the work where it was.
    const earlier =
      awaitsLanding(journal.state.recordOf(ref)) || journal.state.recordOf(ref)?.awaits === 'work'
        ? journal.state.recordOf(ref)?.kept
        : undefined;
    const kept = earlier ?? (await keepWork(run, place, work, open.leftOut));
    const { reason, problems } = outcome.is === 'failed' ? outcome.failure : outcome;
    const hasFailed = outcome.is === 'failed' && !outcome.isReviewable;
    journal.append(
      hasFailed
        ? { type: 'storyFailed', ...ref, reason, kept }
        : { type: 'storyNeedsReview', ...ref, reason, problems, kept, awaits: 'work' },
    );
    await open.slot.check.leave();
    // A run on a branch of its own leaves the user's files alone.
    if (hasFailed && !story.done && (await target.isCheckedOut()))
      writeFailureNote(prdFiles, story, `Ralph: failed on ${today()}. ${reason}`);
  }
  open.close();
  open.endTurn();
}

/** Holds the run for what only the user can fix, and then does the step again from its start. */
export async function withHolds<T>({ control }: Run, open: OpenStory, step: () => Promise<T>): Promise<T> {
  for (;;) {
    try {
      return await step();
    } catch (error) {
      if (!(error instanceof RalphError)) throw error;
      await open.slot.check.leave();
      await control.holdFor(error.message);
    }
  }
}

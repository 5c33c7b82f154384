/** Records verified work: the tick, the progress entry and the commit, all or none. */
import { resolve } from 'node:path';
import type { Verdict } from '../../agents/verdict';
import type { Range } from '../../git/history';
import { type Change, ignoredMatcher } from '../../git/status';
import { writeBytes } from '../../workspace/files';
import type { CheckResult, Failure, LandingEvent, Review } from '../protocol/events';
import type { StoryRun } from '../run/context';
import type { Transcript } from '../store/transcript';
import { commitChanges, type Subject } from './commit';
import { passedChecks, recordChanges, undoRecords, writeRecords, writeWorklog } from './records';
import type { StoryCheckout } from './storyCheckout';

/** Work that has passed everything that Ralph can check. */
export interface Verified {
  changes: Change[];
  checks: CheckResult[];
  review?: Review;
  verdict: Verdict;
  /** False while a person still has to approve. */
  ticks: boolean;
  subject?: Subject;
}

export type Landing = { commit?: string; work: Range } | { failure: Failure };

export async function land(
  storyRun: StoryRun,
  checkout: StoryCheckout,
  verified: Verified,
  log: Transcript,
): Promise<Landing> {
  const { run } = storyRun.prdRun;
  checkout.record.landing = landingEvent(storyRun, verified);
  checkout.save();
  let worklog: ReturnType<typeof writeWorklog>;
  let landing: Landing | undefined;
  try {
    writeRecords(storyRun, checkout, verified);
    worklog = writeWorklog(storyRun, checkout, verified);
    if (!run.settings.commit) return (landing = { work: await checkout.keep('kept', verified.changes) });
    const changes = [...verified.changes, ...recordChanges(checkout)];
    if (worklog && !ignoredMatcher(checkout.snapshot.ignored)(worklog.path))
      changes.push({ path: worklog.path, kind: 'modified' });
    const result = await commitChanges(run, storyRun.story, checkout, changes, log, verified.subject);
    return (landing =
      'commit' in result ? { ...result, work: { from: checkout.snapshot.head, to: result.commit } } : result);
  } finally {
    if (!landing || 'failure' in landing) {
      undoRecords(checkout);
      if (worklog) writeBytes(resolve(checkout.root, worklog.path), worklog.before);
    }
  }
}

export function landingEvent({ ref, prdRun }: StoryRun, verified: Verified): LandingEvent {
  const { summary, patterns, reason } = verified.verdict;
  const files = verified.changes.slice(0, 200).map(({ path }) => path);
  return verified.ticks
    ? {
        type: 'storyDone',
        ...ref,
        files,
        unchecked: passedChecks(verified).length === 0,
        isTickedAtHome: prdRun.isolation.ticksBeforeMerge,
        summary,
        patterns,
      }
    : {
        type: 'storyNeedsReview',
        ...ref,
        reason: reason || 'The story asks for a person to review it.',
        awaits: 'commit',
        files,
        summary,
        patterns,
      };
}

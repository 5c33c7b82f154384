import type { Usage } from '../../agents/adapter';
import type { Range } from '../../git/history';
import { APPROVAL_ATTEMPT, type EventOf, type JournalEntry } from './events';
import type { Kept, StoryRef } from './values';

export interface AttemptRecord {
  /** An approval lands work that is there already, with no agent. */
  kind: 'build' | 'approval';
  run: string;
  start: EventOf<'attemptStarted'>;
  end?: EventOf<'attemptEnded'>;
}

export interface StoryRecord {
  ref: StoryRef;
  state: 'pending' | 'running' | 'done' | 'failed' | 'needs-review' | 'approved' | 'skipped';
  /** Which PRD stood at its path when the story last changed. */
  feature?: string;
  /** The last run that touched the story. */
  run?: string;
  lastEvent?: JournalEntry['type'];
  /** All stories of its last attempt, where that had several. They share this list. */
  batch?: StoryRef[];
  attempts: AttemptRecord[];
  /** The attempts by an agent since work last landed. */
  unlanded: AttemptRecord[];
  usage: Usage;
  reason?: string;
  /** Why it needs review, as codes. */
  problems?: EventOf<'storyNeedsReview'>['problems'];
  /** What the user's approval would let go ahead. */
  awaits?: EventOf<'storyNeedsReview'>['awaits'];
  /** From the user, for the next attempt. */
  note?: string;
  kept?: Kept;
  /** The next attempt starts from `kept`. */
  resumesKept?: boolean;
  /** Its work on the branch, oldest first. */
  landed: { work: Range; commit?: string }[];
  done?: EventOf<'storyDone'>;
  /** What was committed for the user to review, which the approval's own commit does not repeat. */
  unapproved?: Pick<EventOf<'storyDone'>, 'files' | 'summary' | 'patterns'>;
}

export function applyToStory(record: StoryRecord, event: JournalEntry, run: string): void {
  const become = (state: StoryRecord['state'], more: Partial<StoryRecord> = {}): void => {
    Object.assign(record, { state, reason: undefined, awaits: undefined, ...more });
  };
  if ((event.type === 'storyDone' || event.type === 'storyNeedsReview') && event.work) {
    record.landed.push({ work: event.work, commit: event.commit });
    record.unlanded = [];
  }
  record.lastEvent = event.type;
  switch (event.type) {
    case 'attemptStarted': {
      const kind = event.attempt === APPROVAL_ATTEMPT ? 'approval' : 'build';
      const attempt: AttemptRecord = { kind, run, start: event };
      record.attempts.push(attempt);
      if (kind === 'build') record.unlanded.push(attempt);
      return become('running', { run, awaits: kind === 'approval' ? record.awaits : undefined });
    }
    case 'attemptEnded': {
      const attempt = record.attempts.findLast(({ start }) => start.log === event.log);
      if (attempt) attempt.end = event;
      return;
    }
    case 'storyDone':
      return become('done', {
        run,
        done: { ...event, ...withUnapproved(record, event) },
        unapproved: undefined,
        note: undefined,
        resumesKept: false,
      });
    case 'storyFailed':
      return become('failed', { run, reason: event.reason, kept: event.kept, resumesKept: false });
    case 'storyNeedsReview':
      return become('needs-review', {
        run,
        reason: event.reason,
        kept: event.kept,
        awaits: event.awaits,
        problems: event.problems,
        resumesKept: false,
        unapproved: withUnapproved(record, event),
      });
    case 'storyInterrupted':
      // An approval stands until its work has landed.
      if (record.awaits && record.awaits !== 'start' && !event.kept)
        return become('approved', { awaits: record.awaits });
      return become('pending', event.kept && { kept: event.kept, resumesKept: !event.isSetAside });
    case 'storyApproved':
      return become('approved', { reason: record.reason, awaits: record.awaits });
    case 'storyReset':
      return become('pending', { note: event.note ?? record.note });
    case 'storyQueued':
      // Asking for a story overrides whatever it was waiting for.
      return record.state === 'approved' || record.state === 'running' ? undefined : become('pending');
    case 'storySkipped':
      return become('skipped');
    case 'storyReverted':
      return become('pending', { landed: [], done: undefined, unapproved: undefined });
  }
}

/** The user has approved work that is kept or committed, and it has not landed yet. */
export function awaitsLanding(record: StoryRecord | undefined): boolean {
  return record?.state === 'approved' && record.awaits !== 'start';
}

/** How the last attempt by an agent ended. */
export function lastBuildResult(record: StoryRecord | undefined): AttemptRecord['end'] {
  return record?.attempts.findLast(({ kind, end }) => kind === 'build' && end)?.end;
}

function withUnapproved(
  { unapproved }: StoryRecord,
  { files = [], summary, patterns = [] }: EventOf<'storyDone' | 'storyNeedsReview'>,
): NonNullable<StoryRecord['unapproved']> {
  return {
    files: [...new Set([...(unapproved?.files ?? []), ...files])],
    summary: summary || (unapproved?.summary ?? ''),
    patterns: [...(unapproved?.patterns ?? []), ...patterns],
  };
}

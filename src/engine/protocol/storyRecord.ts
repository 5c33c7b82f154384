import type { Usage } from '../../agents/adapter';
import { hasProblem } from '../../base/errors';
import { secondsBetween } from '../../base/time';
import type { Range } from '../../git/history';
import { APPROVAL_ATTEMPT, type EventOf, type JournalEntry } from './events';
import type { Kept, StoryRef } from './values';

/** A record keeps this many attempts and decisions. The reports of earlier runs have the older ones. */
const MOST_REMEMBERED = 50;

export interface AttemptRecord {
  /** An approval lands work that is there already, with no agent. */
  kind: 'build' | 'approval';
  /** Counted over all runs. */
  number: number;
  isRefinement: boolean;
  run: string;
  start: EventOf<'attemptStarted'>;
  end?: EventOf<'attemptEnded'>;
  /** For a usage limit or an outage to end. */
  waitedSeconds?: number;
}

/** Something that the user did about a story. */
export interface Decision {
  kind: 'approved' | 'rejected' | 'retried' | 'skipped' | 'reverted' | 'refined' | 'dropped';
  time: string;
  note?: string;
  commit?: string;
}

/** Verified work that has landed, and what the gates found out about it. */
export interface Build {
  done: EventOf<'storyDone'>;
  attempt?: AttemptRecord;
  isApproved: boolean;
}

export interface Landed {
  work: Range;
  commit?: string;
  /** The first few of the work's, without Ralph's own. */
  files?: string[];
  run: string;
  time: string;
  /** The story has been built anew since, as after a reset. */
  isReplaced?: boolean;
}

export interface StoryRecord {
  ref: StoryRef;
  /** While there is a `refinement`, this is the refinement's state. */
  state: 'pending' | 'running' | 'done' | 'failed' | 'needs-review' | 'approved' | 'skipped';
  /** What the user wants changed about the done story, until that has landed. */
  refinement?: string;
  /** What the last request for a refinement was about, and where it came from. */
  request?: Pick<EventOf<'refinementRequested'>, 'about' | 'feedback'>;
  /** Which PRD stood at its path when the story last changed. */
  feature?: string;
  /** The last run that touched the story. */
  run?: string;
  lastEvent?: JournalEntry['type'];
  /** All stories of its last attempt, where that had several. */
  batch?: StoryRef[];
  attempts: AttemptRecord[];
  /** The attempts by an agent since work last landed. */
  unlanded: AttemptRecord[];
  decisions: Decision[];
  usage: Usage;
  seconds: number;
  reason?: string;
  /** Why it needs review, as codes. */
  problems?: EventOf<'storyNeedsReview'>['problems'];
  /** What the user's approval would let go ahead. */
  awaits?: EventOf<'storyNeedsReview'>['awaits'];
  /** From the user, for the next attempt. */
  note?: string;
  /** A note that came while an agent was at work. It counts once that work has ended. */
  lateNote?: string;
  kept?: Kept;
  /** The next attempt starts from `kept`. */
  resumesKept?: boolean;
  /** Its work on the branch, oldest first. */
  landed: Landed[];
  /** The work that finished the story, and then each refinement of it. */
  builds: Build[];
  /** What was committed for the user to review, which the approval's own commit does not repeat. */
  unapproved?: Pick<EventOf<'storyDone'>, 'files' | 'summary' | 'patterns'>;
}

export function newStoryRecord({ prd, story, key }: StoryRef): StoryRecord {
  return {
    ref: { prd, story, key },
    state: 'pending',
    attempts: [],
    unlanded: [],
    decisions: [],
    usage: {},
    seconds: 0,
    landed: [],
    builds: [],
  };
}

export function applyToStory(record: StoryRecord, event: JournalEntry, run: string): void {
  const decision = decisionIn(event, record);
  if (decision) remember(record.decisions, { ...decision, time: event.time });
  if ((event.type === 'storyDone' || event.type === 'storyNeedsReview') && event.work) {
    const { work, commit, files, time } = event;
    const builtAt = record.builds.at(-1)?.done.time ?? '';
    if (record.refinement === undefined && files?.length)
      for (const earlier of record.landed) if (earlier.time <= builtAt) earlier.isReplaced = true;
    record.landed.push({ work, commit, files, run, time });
    record.unlanded = [];
  }
  if (event.type === 'attemptStarted') startAttempt(record, event, run);
  if (event.type === 'attemptEnded') endAttempt(record, event);
  if (event.type === 'refinementRequested') record.request = { about: event.about, feedback: event.feedback };
  record.lastEvent = event.type;

  const change = changeOfState(record, event, run);
  if (change) Object.assign(record, { reason: undefined, awaits: undefined }, change);
  const { lateNote, state } = record;
  if (lateNote === undefined || state === 'running') return;
  record.lateNote = undefined;
  if (state === 'done') Object.assign(record, { state: 'pending', refinement: lateNote, kept: undefined });
  else record.note = lateNote;
}

function changeOfState(
  record: StoryRecord,
  event: JournalEntry,
  run: string,
): Partial<StoryRecord> | undefined {
  const { state, reason, awaits, refinement } = record;
  switch (event.type) {
    case 'attemptStarted':
      return { state: 'running', run, awaits: event.attempt === APPROVAL_ATTEMPT ? awaits : undefined };
    case 'storyDone':
      return {
        ...SETTLED,
        state: 'done',
        run,
        builds: [...(refinement === undefined ? [] : record.builds), buildOf(record, event)],
        unapproved: undefined,
      };
    case 'storyFailed':
      return { state: 'failed', run, reason: event.reason, kept: event.kept, resumesKept: false };
    case 'storyNeedsReview':
      return {
        state: 'needs-review',
        run,
        reason: event.reason,
        kept: event.kept,
        awaits: event.awaits,
        problems: event.problems,
        resumesKept: false,
        unapproved: withUnapproved(record, event),
      };
    case 'storyInterrupted':
      // An approval stands until its work has landed.
      if (awaits && awaits !== 'start' && !event.kept) return { state: 'approved', awaits };
      // The files may still have held a refinement that the user has dropped.
      if (state === 'done') return undefined;
      return { state: 'pending', ...(event.kept && { kept: event.kept, resumesKept: !event.isSetAside }) };
    case 'storyApproved':
      return { state: 'approved', reason, awaits: state === 'failed' ? 'work' : awaits };
    case 'storyReset':
      return { state: 'pending', note: event.note ?? record.note };
    case 'storyQueued':
      // Asking for a story overrides whatever it was waiting for.
      return state === 'approved' || state === 'running' ? undefined : { state: 'pending' };
    case 'storySkipped':
      return refinement === undefined ? { state: 'skipped' } : { ...SETTLED, state: 'done', kept: undefined };
    case 'refinementRequested':
      if (state === 'running')
        return { awaits, lateNote: [record.lateNote, event.note].filter(Boolean).join('\n\n') };
      // One that has not been built yet still stands.
      return refinement !== undefined && state === 'pending'
        ? { refinement: [...new Set([refinement, event.note])].join('\n\n') }
        : { ...SETTLED, state: 'pending', refinement: event.note, kept: undefined, unlanded: [] };
    case 'storyReverted':
      return {
        ...(refinement !== undefined && { ...SETTLED, kept: undefined, unlanded: [] }),
        state: 'pending',
        landed: [],
        builds: [],
        unapproved: undefined,
      };
    default:
      return undefined;
  }
}

const SETTLED = { refinement: undefined, note: undefined, resumesKept: false };

function decisionIn(
  event: JournalEntry,
  { state, refinement }: StoryRecord,
): Omit<Decision, 'time'> | undefined {
  if (event.type === 'storyApproved') return { kind: 'approved' };
  if (event.type === 'storySkipped') return { kind: refinement === undefined ? 'skipped' : 'dropped' };
  if (event.type === 'storyReverted') return { kind: 'reverted', commit: event.commit };
  if (event.type === 'refinementRequested') return { kind: 'refined', note: event.note };
  if (event.type === 'storyReset' && event.note !== undefined)
    return { kind: state === 'needs-review' ? 'rejected' : 'retried', note: event.note };
  return undefined;
}

function remember<T>(list: T[], entry: T): void {
  if (list.push(entry) > MOST_REMEMBERED) list.shift();
}

function startAttempt(record: StoryRecord, start: EventOf<'attemptStarted'>, run: string): void {
  const kind = start.attempt === APPROVAL_ATTEMPT ? 'approval' : 'build';
  const number = countAttempts(record) + (kind === 'build' ? 1 : 0);
  const attempt: AttemptRecord = { kind, number, isRefinement: record.refinement !== undefined, run, start };
  remember(record.attempts, attempt);
  if (kind === 'build') remember(record.unlanded, attempt);
}

function endAttempt(record: StoryRecord, end: EventOf<'attemptEnded'>): void {
  const attempt = record.attempts.findLast(({ start }) => start.log === end.log);
  if (!attempt) return;
  attempt.end = end;
  record.seconds += Math.max(0, secondsBetween(attempt.start, end) - (attempt.waitedSeconds ?? 0));
}

function buildOf(record: StoryRecord, done: EventOf<'storyDone'>): Build {
  return {
    done: { ...done, ...withUnapproved(record, done) },
    attempt: record.attempts.findLast(({ kind }) => kind === 'build'),
    isApproved: record.attempts.at(-1)?.kind === 'approval',
  };
}

/** By an agent, over all runs. */
export function countAttempts({ attempts }: StoryRecord): number {
  return attempts.at(-1)?.number ?? 0;
}

/** Ralph has finished the story, whatever becomes of a refinement. */
export function isBuilt(record: StoryRecord | undefined): boolean {
  return record?.state === 'done' || record?.refinement !== undefined;
}

/** The work that a story stands or falls with: what waits for review, or else what built it, before any refinement. */
export function decisiveWork(record: StoryRecord | undefined): Landed | undefined {
  return record?.landed.filter(({ isReplaced }) => !isReplaced).at(record.awaits === 'commit' ? -1 : 0);
}

/** The user has approved work that is kept or committed, and it has not landed yet. */
export function awaitsLanding(record: StoryRecord | undefined): boolean {
  return record?.state === 'approved' && record.awaits !== 'start';
}

/** Its work is committed and only waits for a look, so neither the run nor the stories that depend on it wait. */
export function awaitsLook(record: StoryRecord | undefined): boolean {
  return record?.awaits === 'commit' && hasProblem(record, 'nobody-looked');
}

/** All that stood against its last attempt was a reviewer, whom a person may overrule. */
export function mayOverrule(record: StoryRecord | undefined): boolean {
  const failure = record?.attempts.at(-1)?.end?.failure;
  return record?.state === 'failed' && !!record.kept && !!failure && hasProblem(failure, 'reviewer-objects');
}

/** How the last attempt by an agent ended. */
export function lastBuildResult(record: StoryRecord | undefined): AttemptRecord['end'] {
  return record?.attempts.findLast(({ kind, end }) => kind === 'build' && end)?.end;
}

/** What the gates found about the work that stands, newest first. Without any, about the last attempt. */
export function resultsOf(record: StoryRecord | undefined): EventOf<'attemptEnded'>[] {
  const results = isBuilt(record)
    ? record?.builds.map(({ attempt }) => attempt?.end)
    : [lastBuildResult(record)];
  return results?.flatMap((result) => result ?? []).reverse() ?? [];
}

export function isSameBatch(one: StoryRecord | undefined, other: StoryRecord | undefined): boolean {
  const keysOf = (record: StoryRecord | undefined): string | undefined =>
    record?.batch?.map(({ key }) => key).join();
  return keysOf(one) === keysOf(other);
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

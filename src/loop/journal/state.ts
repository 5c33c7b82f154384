/** The fold over a journal. Every view, the report and recovery read this. */
import { createHash } from 'node:crypto';
import { addUsage, type Usage } from '../../agents/adapter';
import type { Range } from '../../git/history';
import type { Story } from '../../prd/model';
import type {
  EventOf,
  JournalEntry,
  Kept,
  LandingEvent,
  LastingSettings,
  Review,
  RunOutcome,
  StoryRef,
} from './events';

export interface AttemptRecord {
  run: string;
  start: EventOf<'attemptStarted'>;
  end?: EventOf<'attemptEnded'>;
}

export interface StoryRecord {
  ref: StoryRef;
  state: 'pending' | 'running' | 'done' | 'failed' | 'needs-review' | 'approved' | 'skipped';
  /** The last run that touched the story. */
  run?: string;
  attempts: AttemptRecord[];
  usage: Usage;
  reason?: string;
  /** What a person's approval would let go ahead. */
  awaits?: EventOf<'storyNeedsReview'>['awaits'];
  /** From a person, for the next attempt. */
  note?: string;
  kept?: Kept;
  /** The next attempt starts from `kept`. */
  resumesKept?: boolean;
  /** Its work on the branch, oldest first. */
  landed: { work: Range; commit?: string }[];
  done?: EventOf<'storyDone'>;
  /** What was committed for a person to review, which the approval's own commit does not repeat. */
  unapproved?: Pick<EventOf<'storyDone'>, 'files' | 'summary' | 'patterns'>;
}

export interface WorkstreamRecord {
  prd: string;
  run?: string;
  branch?: string;
  /** Where the work on this PRD began. */
  base?: string;
  isDetached?: boolean;
  /** Its commits wait on `branch`, which is not the person's. */
  unmerged?: boolean;
  outcome?: RunOutcome;
  step?: string;
  done: number;
  total: number;
  finalReview?: Review;
  /** Of the last run that worked on it. */
  settings?: LastingSettings;
  /** The PRDs that were last built beside it. */
  batch?: string[];
}

export interface RunRecord {
  start: EventOf<'runStarted'>;
  end?: EventOf<'runEnded'>;
  isPaused: boolean;
  held?: string;
  waiting?: EventOf<'waiting'>;
  usage: Usage;
  running: Map<string, EventOf<'attemptStarted'>>;
  saves: EventOf<'fileSaved'>[];
  notices: string[];
  /** How often a person has saved a file or resumed the run. */
  personsSteps: number;
  /** How many stories a person has sent back. */
  retries: number;
}

export function storyKey(story: Story): string {
  // Without an ID, a story is known by its text, wherever it moves.
  const identity = story.idSpan
    ? [story.id, story.title]
    : [story.title, story.description, story.criteria[0]?.text];
  return createHash('sha1').update(identity.join('\n')).digest('hex').slice(0, 12);
}

export function storyRef(prd: string, story: Story): StoryRef {
  return { prd, story: story.id, key: storyKey(story) };
}

export class JournalState {
  /** The latest run. */
  run?: RunRecord;
  readonly runIds = new Set<string>();
  readonly workstreams = new Map<string, WorkstreamRecord>();
  readonly stories = new Map<string, StoryRecord>();

  recordOf({ prd, key }: Pick<StoryRef, 'prd' | 'key'>): StoryRecord | undefined {
    return this.stories.get(`${key} ${prd}`);
  }

  settingsFor(prd: string): LastingSettings {
    return this.workstreams.get(prd)?.settings ?? {};
  }

  apply(event: JournalEntry): void {
    if (event.type === 'runStarted') {
      this.runIds.add(event.run);
      for (const record of event.prds.map((prd) => this.workstream(prd))) {
        record.settings = event.settings;
        if (event.prds.length > 1) record.batch = event.prds;
      }
      this.run = {
        start: event,
        isPaused: false,
        usage: {},
        running: new Map(),
        saves: [],
        notices: [],
        personsSteps: 0,
        retries: 0,
      };
    }
    if (this.run) applyToRun(this.run, event);
    if ('prd' in event) applyToWorkstream(this.workstream(event.prd), event, this.run?.start.run);
    if ('story' in event) applyToStory(this.story(event), event, this.run?.start.run ?? '');
    const spender =
      event.type === 'usage' && event.key ? this.recordOf({ prd: event.prd, key: event.key }) : undefined;
    if (spender && event.type === 'usage') spender.usage = addUsage(spender.usage, event.usage);
  }

  private workstream(prd: string): WorkstreamRecord {
    const record = this.workstreams.get(prd) ?? { prd, done: 0, total: 0 };
    this.workstreams.set(prd, record);
    return record;
  }

  private story({ prd, story, key }: StoryRef): StoryRecord {
    const record = this.recordOf({ prd, key }) ?? {
      ref: { prd, story, key },
      state: 'pending',
      attempts: [],
      usage: {},
      landed: [],
    };
    this.stories.set(`${key} ${prd}`, record);
    return record;
  }
}

function applyToRun(run: RunRecord, event: JournalEntry): void {
  switch (event.type) {
    case 'attemptStarted':
      run.running.set(event.log, event);
      break;
    case 'attemptEnded':
      run.running.delete(event.log);
      break;
    case 'usage':
      run.usage = addUsage(run.usage, event.usage);
      break;
    case 'fileSaved':
      run.saves.push(event);
      run.personsSteps++;
      break;
    case 'storyReset':
      run.retries++;
      break;
    case 'notice':
      run.notices.push(event.message);
      break;
    case 'paused':
      run.isPaused = true;
      break;
    case 'held':
      run.held = event.message;
      break;
    case 'waiting':
      run.waiting = event;
      break;
    case 'resumed':
      run.personsSteps++;
      [run.isPaused, run.held, run.waiting] = [false, undefined, undefined];
      break;
    case 'runEnded':
      run.end = event;
      run.running.clear();
  }
}

function applyToWorkstream(record: WorkstreamRecord, event: JournalEntry, run: string | undefined): void {
  switch (event.type) {
    case 'workstreamStarted': {
      const isCarriedOn =
        record.branch === event.branch &&
        !(record.outcome === 'complete' && record.finalReview?.approved !== false);
      record.base = (isCarriedOn && record.base) || event.base;
      [record.run, record.branch, record.isDetached, record.outcome] = [
        run,
        event.branch,
        event.isDetached,
        undefined,
      ];
      record.unmerged = event.isDetached;
      break;
    }
    case 'progress':
      [record.done, record.total] = [event.done, event.total];
      break;
    case 'stepStarted':
    case 'stepEnded':
      record.step = event.type === 'stepStarted' ? event.step : undefined;
      break;
    case 'attemptStarted':
    case 'storyReverted':
      record.finalReview = undefined;
      break;
    case 'finalReview':
      record.finalReview = event.review;
      break;
    case 'workstreamEnded':
      [record.outcome, record.branch, record.unmerged, record.step] = [
        event.outcome,
        event.branch,
        event.unmerged,
        undefined,
      ];
      break;
    case 'branchChanged':
      [record.branch, record.unmerged, record.isDetached] = [event.branch, event.unmerged, event.unmerged];
      break;
    case 'merged':
      record.unmerged = false;
  }
}

function applyToStory(record: StoryRecord, event: JournalEntry, run: string): void {
  const become = (state: StoryRecord['state'], more: Partial<StoryRecord> = {}): void => {
    Object.assign(record, { state, reason: undefined, awaits: undefined, ...more });
  };
  if ((event.type === 'storyDone' || event.type === 'storyNeedsReview') && event.work) {
    record.landed.push({ work: event.work, commit: event.commit });
  }
  switch (event.type) {
    case 'attemptStarted':
      record.attempts.push({ run, start: event });
      return become('running', { run, awaits: event.attempt === 0 ? record.awaits : undefined });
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
    case 'storySkipped':
      return become('skipped');
    case 'storyReverted':
      return become('pending', { landed: [], done: undefined, unapproved: undefined });
  }
}

function withUnapproved(
  { unapproved }: StoryRecord,
  { files = [], summary, patterns = [] }: LandingEvent,
): NonNullable<StoryRecord['unapproved']> {
  return {
    files: [...new Set([...(unapproved?.files ?? []), ...files])],
    summary: summary || (unapproved?.summary ?? ''),
    patterns: [...(unapproved?.patterns ?? []), ...patterns],
  };
}

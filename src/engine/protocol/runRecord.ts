import { addUsage, type Usage } from '../../agents/adapter';
import { hasProblem } from '../../base/errors';
import type { EventOf, JournalEntry } from './events';

export interface RunRecord {
  start: EventOf<'runStarted'>;
  end?: EventOf<'runEnded'>;
  /** A story or a branch has changed since its end, so its last message no longer says how things stand. */
  isOutdated?: boolean;
  isPaused: boolean;
  held?: string;
  waiting?: EventOf<'waiting'>;
  usage: Usage;
  running: Map<string, EventOf<'attemptStarted'>>;
  notices: EventOf<'notice'>[];
  /** Every story that was queued for it, settled or not. */
  queued: EventOf<'storyQueued'>[];
  /** How many stories the user has sent back. */
  retries: number;
}

export function newRunRecord(start: EventOf<'runStarted'>, queued: EventOf<'storyQueued'>[]): RunRecord {
  return {
    start,
    isPaused: false,
    usage: {},
    running: new Map(),

    notices: [],
    queued,
    retries: 0,
  };
}

export function applyToRun(run: RunRecord, event: JournalEntry): void {
  if (run.end && 'prd' in event) run.isOutdated = true;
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
    case 'storyReset':
      run.retries++;
      break;
    case 'storyQueued':
      run.queued.push(event);
      break;
    case 'notice':
      run.notices.push(event);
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
      run.isPaused = false;
      run.held = undefined;
      run.waiting = undefined;
      break;
    case 'runEnded':
      run.end = event;
      run.running.clear();
  }
}

/** Why the run went on without the default sandbox, if it did. */
export function droppedSandbox({ notices }: RunRecord): string | undefined {
  return notices.find((each) => hasProblem(each, 'sandbox-dropped'))?.message;
}

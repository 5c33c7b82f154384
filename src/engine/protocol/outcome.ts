import type { Problem } from '../../base/problem';
import type { RunOutcome } from './values';

export interface RunEnding {
  outcome: RunOutcome;
  message: string;
  problems?: Problem[];
  /** Every story of the PRD is done, not only those that were asked for. */
  isAllDone?: boolean;
}

export interface RunResult extends RunEnding {
  /** Whether the journal has the run. If not, only the caller can tell the user why. */
  hasStarted: boolean;
}

/** Thrown to end a run from any depth. Each level on the way up keeps its work. */
export class RunEnd extends Error implements RunEnding {
  readonly problems: Problem[];

  constructor(
    readonly outcome: RunOutcome,
    message: string,
    ...problems: Problem[]
  ) {
    super(message);
    this.problems = problems;
  }
}

/**
 * `queued`: the run that is at work lands the story. `pending`: the story had only waited for a go-ahead,
 * and a run has to build it. Otherwise Ralph has tried to land it, in a run of its own.
 */
export type Approval = { is: 'queued' | 'pending' } | { is: 'landed' | 'not-landed'; result: RunResult };

/** `queued`: the run that is at work takes the story up. Otherwise the story has this state, and a run has to be started. */
export type Decided = 'queued' | 'pending' | 'skipped';

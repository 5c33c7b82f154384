import type { RunOutcome } from './events';

export interface RunEnding {
  outcome: RunOutcome;
  message: string;
  /** Every story of the PRD is done, not only those that were asked for. */
  isAllDone?: boolean;
}

/** Thrown to end a run from any depth. Each level on the way up keeps its work. */
export class RunEnd extends Error implements RunEnding {
  constructor(
    readonly outcome: RunOutcome,
    message: string,
  ) {
    super(message);
  }
}

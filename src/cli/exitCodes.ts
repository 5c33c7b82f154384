import type { RunOutcome } from '../engine/protocol';

export const EXIT_CODES: Record<RunOutcome, number> = {
  complete: 0,
  failed: 1,
  'not-started': 2,
  unfinished: 3,
  stopped: 130,
};

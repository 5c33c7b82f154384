/** A file whose time says until when a run's processes may have been writing. */
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { unlessSystemError } from '../base/errors';

export const BEAT_MS = 1000;
const LAST_BEAT = 'ended';

export function beat(path: string, isLast = false): void {
  // If the project is gone or its disk is full, the run will say so.
  unlessSystemError(() => writeFileSync(path, isLast ? LAST_BEAT : 'alive'));
}

/** A file that is newer than this was written by the user. */
export function quietSince(path: string): number {
  const time = statSync(path, { throwIfNoEntry: false })?.mtimeMs;
  if (time === undefined) return Infinity;
  return readFileSync(path, 'utf8') === LAST_BEAT ? time : time + 2 * BEAT_MS;
}

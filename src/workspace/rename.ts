import type { PathLike } from 'node:fs';
import { renameSync } from 'node:fs';
import { codeOf } from '../base/errors';
const HELD_OPEN = ['EPERM', 'EACCES', 'EBUSY'];
const PAUSES_MS = [10, 20, 50, 100, 200, 400, 800, 1600];

export function renameFile(from: PathLike, to: PathLike): void {
  whileHeldOpen(() => renameSync(from, to), process.platform === 'win32' ? PAUSES_MS : []);
}

/** On Windows, a virus scanner or the indexer holds a new file open for a moment. */
export function whileHeldOpen(change: () => void, pauses: readonly number[]): void {
  for (const pause of pauses) {
    try {
      return change();
    } catch (error) {
      if (!HELD_OPEN.includes(codeOf(error) ?? '')) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, pause);
    }
  }
  change();
}

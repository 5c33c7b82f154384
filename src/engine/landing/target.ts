/** Where the stories of one PRD land: on a branch, or with `--no-commit` in the user's files. */
import type { Mutex } from '../../base/mutex';
import type { Range } from '../../git/history';
import type { OwnFile } from './prdFiles';

export interface Arrival extends Range {
  /** For the reflog. */
  message: string;
  /** The ref that is to hold the commit, once it has landed. */
  ref?: string;
  /** Ralph's records in it. */
  files: readonly OwnFile[];
}

export interface Target {
  /** Absent where HEAD is on no branch. */
  readonly branch: string | undefined;
  /** Stories land one at a time. */
  readonly turn: Mutex;
  /** What the next story is built on. */
  tip(): Promise<string>;
  /** Whether the user's checkout shows the work as it lands. */
  isCheckedOut(): Promise<boolean>;
  /** False, with nothing changed, if the tip is no longer `from`. */
  land(arrival: Arrival): Promise<boolean>;
}

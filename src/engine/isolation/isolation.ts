import type { Prd } from '../../prd/model';
import type { Landing, Verified } from '../checkout/land';
import type { Bench } from '../checkout/storyCheckout';
import type { Job } from '../run/context';
import type { Transcript } from '../store/transcript';

/** Where the stories of one PRD are built, and how they reach their branch. */
export interface Site {
  readonly branch: string | undefined;
  /** The branch is not the one that the person has checked out, so its commits wait for a merge. */
  readonly isDetached: boolean;
  /** Its commits wait for a merge, but git ignores the PRD, so the ticks do not. */
  readonly ticksAtHome?: true;
  /** The newest commit of the branch. */
  tip(): Promise<string>;
  /** The PRD as it stands now, with every tick that has landed. */
  readPrd(): Promise<Prd>;
  /** Lends a checkout at the newest commit for work that must leave no trace, such as the first checks. */
  borrow<T>(purpose: string, work: (bench: Bench) => Promise<T>): Promise<T>;
  open(job: Job): Promise<Bench>;
  land(job: Job, bench: Bench, verified: Verified, log: Transcript): Promise<Landing>;
  noteFailure(job: Job, note: string): void;
  /** The story has ended, and its bench holds no work. */
  settle(bench: Bench): Promise<void>;
  /** Nothing runs in a settled bench any more. */
  release(bench: Bench): void;
  /** The run is ending in the middle of the story, whose work must survive. */
  suspend(job: Job, bench: Bench): Promise<void>;
}

import type { Prd } from '../../prd/model';
import type { Landing, Verified } from '../checkout/land';
import type { StoryCheckout } from '../checkout/storyCheckout';
import type { StoryRun } from '../run/context';
import type { Transcript } from '../store/transcript';

/** Where the stories of one PRD are built, and how they reach their branch. */
export interface Isolation {
  readonly branch: string | undefined;
  /** The branch is not the one that the person has checked out, so its commits wait for a merge. */
  readonly awaitsMerge: boolean;
  /** Its commits wait for a merge, but git ignores the PRD, so the ticks do not. */
  readonly ticksBeforeMerge?: true;
  /** The newest commit of the branch. */
  tip(): Promise<string>;
  /** The PRD as it stands now, with every tick that has landed. */
  readPrd(): Promise<Prd>;
  /** Lends a checkout at the newest commit for work that must leave no trace, such as the first checks. */
  withTemporaryCheckout<T>(purpose: string, work: (checkout: StoryCheckout) => Promise<T>): Promise<T>;
  open(storyRun: StoryRun): Promise<StoryCheckout>;
  land(storyRun: StoryRun, checkout: StoryCheckout, verified: Verified, log: Transcript): Promise<Landing>;
  noteFailure(storyRun: StoryRun, note: string): void;
  /** The story has ended, and its bench holds no work. */
  finish(checkout: StoryCheckout): Promise<void>;
  /** Nothing runs in a settled bench any more. */
  release(checkout: StoryCheckout): void;
  /** The run is ending in the middle of the story, whose work must survive. */
  suspend(storyRun: StoryRun, checkout: StoryCheckout): Promise<void>;
}

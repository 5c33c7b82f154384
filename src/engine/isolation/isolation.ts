import type { Prd } from '../../prd/model';
import type { Landing } from '../checkout/land';
import type { StoryCheckout } from '../checkout/storyCheckout';
import type { StoryToBuild, VerifiedStory } from '../checkout/verifiedStory';
import type { StoryRef } from '../protocol/values';
import type { Transcript } from '../store/transcript';

/** Where the stories of one PRD are built, and how they reach their branch. */
export interface Isolation {
  readonly branch: string | undefined;
  /** The branch is not the one that the user has checked out, so its commits wait for a merge. */
  readonly awaitsMerge: boolean;
  /** The newest commit of the branch. */
  tip(): Promise<string>;
  /** The PRD as it stands now, with every tick that has landed. */
  readPrd(): Promise<Prd>;
  /** Gives a checkout at the newest commit for work that must leave no trace, such as the first checks. */
  withTemporaryCheckout<T>(
    purpose: string,
    work: (checkout: StoryCheckout) => Promise<T>,
    onUndone?: (paths: string[]) => void,
  ): Promise<T>;
  open(ref: StoryRef): Promise<StoryCheckout>;
  /** From then until `endTurn`, no other story of the PRD lands. */
  takeTurn(checkout: StoryCheckout): Promise<void>;
  endTurn(checkout: StoryCheckout): void;
  land(checkout: StoryCheckout, verified: VerifiedStory, log: Transcript): Promise<Landing>;
  /** Adds why the story failed to its notes in the PRD. */
  noteFailure(story: StoryToBuild, note: string): void;
  /** The story has ended, and its checkout holds no work. */
  finish(checkout: StoryCheckout): Promise<void>;
  /** Nothing runs in a finished checkout any more. */
  release(checkout: StoryCheckout): void;
  /** The run is ending in the middle of the story, whose work must survive. */
  suspend(checkout: StoryCheckout): Promise<void>;
}

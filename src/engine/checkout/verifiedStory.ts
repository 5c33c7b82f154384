import type { Verdict } from '../../agents/verdict';
import type { Prd, Story } from '../../prd/model';
import type { CheckResult, Review, StoryRef } from '../protocol/values';
import type { Candidate } from './candidate';
import type { Subject } from './commitMessage';

export interface StoryToBuild {
  /** As it stood when the story began. */
  prd: Prd;
  story: Story;
  ref: StoryRef;
}

/** A story whose work has passed every gate, or that the user has approved. */
export interface VerifiedStory extends StoryToBuild {
  candidate: Candidate;
  /** Files that the user has edited too, and wants left out of the commit. */
  uncommitted: string[];
  checks: CheckResult[];
  review?: Review;
  verdict: Verdict;
  /**
   * `done` and `approved` get the tick. `awaits-review` is committed without it, until the user approves.
   * `review-fix` is a round of fixes after the final review, which stands in no PRD.
   */
  kind: 'done' | 'approved' | 'awaits-review' | 'review-fix';
  subject?: Subject;
  hookMayRewrite: boolean;
}

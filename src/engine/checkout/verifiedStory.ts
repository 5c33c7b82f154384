import type { Verdict } from '../../agents/verdict';
import type { Prd, Story } from '../../prd/model';
import { proofLevel } from '../protocol/proof';
import type { Evidence, ProofLevel, StoryRef } from '../protocol/values';
import type { Candidate } from './candidate';
import type { Subject } from './commitMessage';

export interface StoryToBuild {
  /** As it stood when the story began. */
  prd: Prd;
  story: Story;
  ref: StoryRef;
}

/** A story whose work has passed every gate, or that the user has approved. */
export interface VerifiedStory extends StoryToBuild, Evidence {
  candidate: Candidate;
  /** Files that the user has edited too, and wants left out of the commit. */
  uncommitted: string[];
  verdict: Verdict;
  /**
   * `done` and `approved` get the tick. `awaits-review` is committed without it, until the user approves.
   * `review-fix` is a round of fixes after the final review, which stands in no PRD.
   */
  kind: 'done' | 'approved' | 'awaits-review' | 'review-fix';
  subject?: Subject;
  /** What the user asked to have changed about the story. */
  refinement?: string;
  hookMayRewrite: boolean;
}

/** Work that waits for the user has no level yet. */
export function proofLevelOf(verified: VerifiedStory): ProofLevel | undefined {
  return verified.kind === 'awaits-review' ? undefined : proofLevel(verified, verified.kind === 'approved');
}

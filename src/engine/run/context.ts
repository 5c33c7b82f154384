/** What the parts of a run hand to each other: a run has workstreams, and a workstream has jobs. */
import type { Agent } from '../../agents/choose';
import type { Prd, Story } from '../../prd/model';
import type { PrdFile } from '../../workspace/prdFile';
import type { ProjectTemplates } from '../../workspace/templates';
import type { ManagedPaths } from '../checkout/managedPaths';
import type { RepoSession } from '../checkout/session';
import type { Isolation } from '../isolation/isolation';
import type { StoryRef } from '../protocol/events';
import type { Answer, RunHost } from '../protocol/questions';
import type { RunRequest } from '../protocol/requests';
import type { CheckList } from '../verify/checks';
import type { Budget } from './budget';
import type { RunControl } from './control';

export interface Run extends RepoSession {
  request: RunRequest;
  templates: ProjectTemplates;
  /** Absent where nothing is reviewed. */
  reviewer?: Agent;
  /** Every PRD of the project, as it was at the start. */
  allPrds: PrdFile[];
  host: RunHost;
  control: RunControl;
  budget: Budget;
  /** The person's answer about checks that fail already, which holds for every PRD. */
  baselineAnswer?: Promise<Answer | undefined>;
}

/** The work on one PRD. */
export interface PrdRun {
  run: Run;
  /** The PRD's path in the journal. */
  name: string;
  paths: ManagedPaths;
  isolation: Isolation;
  checks: CheckList;
}

/** The work on one story. */
export interface StoryRun {
  prdRun: PrdRun;
  prd: Prd;
  story: Story;
  ref: StoryRef;
  /** From 1. It is 0 while Ralph settles work that a person has approved. */
  attempt: number;
  /** The story stands in no PRD: it is a round of fixes after the final review. */
  isReviewFix?: boolean;
  /** Files that only the `on-start` hook has written. */
  hookPaths?: string[];
}

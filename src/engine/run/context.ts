/** What the parts of a run hand down to each other. Each level adds to the one above, and changes none of it. */
import type { Agent } from '../../agents/choose';
import type { PrdFile } from '../../workspace/prdFile';
import type { ProjectTemplates } from '../../workspace/templates';
import type { PrdFiles } from '../landing/prdFiles';
import type { StoryToBuild } from '../landing/records';
import type { Target } from '../landing/target';
import type { RunClient, RunRequest } from '../protocol/requests';
import type { ManagedPaths } from '../session/managedPaths';
import type { RepoSession } from '../session/session';
import type { CheckList } from '../verify/checks';
import type { Worktrees } from '../worktrees/worktrees';
import type { Budget } from './budget';
import type { RunControl } from './control';
import type { Roster } from './roster';

export interface Run extends RepoSession {
  request: RunRequest;
  templates: ProjectTemplates;
  /** Every PRD of the project, as it was at the start. */
  allPrds: PrdFile[];
  client: RunClient;
  control: RunControl;
  worktrees: Worktrees;
  /** Why a sync has no agent. */
  agentErrors?: string[];
}

/** A run in which agents work. One that only lands an approved story is a plain `Run`. */
export interface BuildRun extends Run {
  agent: Agent;
  reviewer: Agent;
  roster: Roster;
  budget: Budget;
  /** Asks about checks that fail already. It asks once, and the answer holds for every PRD. */
  askBaselinePolicy: (ask: () => Promise<BaselinePolicy>) => Promise<BaselinePolicy>;
}

export function isBuildRun(run: Run): run is BuildRun {
  return 'budget' in run;
}

export type BaselinePolicy = 'require' | 'ignore';

/** The work on one PRD. */
export interface PrdRun<Kind extends Run = BuildRun> {
  run: Kind;
  /** The PRD's path in the journal. */
  name: string;
  paths: ManagedPaths;
  prdFiles: PrdFiles;
  target: Target;
  checks: CheckList;
}

/** The work on one story. */
export interface StoryRun<Kind extends Run = BuildRun> extends PrdRun<Kind>, StoryToBuild {
  /** The story stands in no PRD: it is a round of fixes after the final review. */
  isReviewFix?: boolean;
}

/** What the parts of a run hand to each other: a run has workstreams, and a workstream has jobs. */
import type { Agent } from '../agents/choose';
import type { Checkout } from '../git/checkout';
import type { Prd, Story } from '../prd/model';
import type { Supervisor } from '../process/supervisor';
import type { Customs } from '../workspace/customs';
import type { PrdFile } from '../workspace/prdFile';
import type { Project } from '../workspace/project';
import type { Budget } from './budget';
import type { CheckList } from './checks';
import type { RunControl } from './control';
import type { RunHost } from './host';
import type { StoryRef } from './journal/events';
import type { Journal } from './journal/journal';
import type { Overrides, Settings } from './settings';
import type { Site } from './sites/site';
import type { OwnPaths } from './story/ownPaths';

export interface RunRequest {
  project: Project;
  /** Absolute paths. */
  prds: string[];
  /** Only this story. */
  story?: string;
  overrides: Overrides;
  /** Starts no agent: only finishes stories that a person has approved. */
  settlesOnly?: boolean;
}

export interface Run {
  id: string;
  request: RunRequest;
  project: Project;
  /** The person's checkout. */
  checkout: Checkout;
  settings: Settings;
  customs: Customs;
  /** Absent in a run that starts no agent. */
  agent?: Agent;
  /** Every PRD of the project, as it was at the start. */
  allPrds: PrdFile[];
  host: RunHost;
  journal: Journal;
  control: RunControl;
  budget: Budget;
  supervisor: Supervisor;
}

/** The work on one PRD. */
export interface Workstream {
  run: Run;
  /** The PRD's path in the journal. */
  name: string;
  paths: OwnPaths;
  site: Site;
  checks: CheckList;
}

/** The work on one story. */
export interface Job {
  stream: Workstream;
  prd: Prd;
  story: Story;
  ref: StoryRef;
  /** From 1. It is 0 while Ralph settles work that a person has approved. */
  attempt: number;
}

export function notice(run: Pick<Run, 'journal'>, message: string): void {
  run.journal.append({ type: 'notice', message });
}

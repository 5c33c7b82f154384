/** What the parts of a run hand to each other: a run has workstreams, and a workstream has jobs. */
import { randomBytes } from 'node:crypto';
import type { Agent } from '../agents/choose';
import type { Checkout } from '../git/checkout';
import type { Prd, Story } from '../prd/model';
import type { Supervisor } from '../process/supervisor';
import type { Customs } from '../workspace/customs';
import type { PrdFile } from '../workspace/prdFile';
import type { Project } from '../workspace/project';
import type { OwnPaths } from './bench/ownPaths';
import type { Budget } from './budget';
import type { CheckList } from './checks';
import type { RunControl } from './control';
import type { Answer, RunHost } from './host';
import type { StoryRef } from './journal/events';
import type { Journal } from './journal/journal';
import type { Overrides, Settings } from './settings';
import type { Site } from './sites/site';

export interface RunRequest {
  project: Project;
  /** Absolute paths. */
  prds: string[];
  /** Only this story. */
  story?: string;
  overrides: Overrides;
  /** Starts no agent: only finishes stories that a person has approved. */
  settlesOnly?: boolean;
  /** Each PRD gets a worktree and a branch of its own, as several always do. */
  onOwnBranches?: boolean;
  /** Sets unmerged work on these PRDs aside, and builds them again. */
  startsAfresh?: boolean;
}

/** What it takes to run commands in a checkout and to record that, in a run or outside one. */
export interface Errand {
  id: string;
  project: Project;
  /** The person's checkout. */
  checkout: Checkout;
  settings: Settings;
  journal: Journal;
  control: { signal: AbortSignal };
  supervisor: Supervisor;
  /** Absent where no agent starts. */
  agent?: Agent;
}

export interface Run extends Errand {
  request: RunRequest;
  customs: Customs;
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
  /** The story stands in no PRD: it is a round of fixes after the final review. */
  isExtra?: boolean;
  /** Files that only the `on-start` hook has written. */
  hookPaths?: string[];
}

export function notice(run: Pick<Run, 'journal'>, message: string): void {
  run.journal.append({ type: 'notice', message });
}

/** In lower case and in order of time, so that it fits a ref, a folder and any commit-msg hook. */
export function newRunId(): string {
  const time = new Date().toISOString().replace(/[-:]|\..*/g, '');
  return `${time.replace('T', '-')}-${randomBytes(2).toString('hex')}`;
}

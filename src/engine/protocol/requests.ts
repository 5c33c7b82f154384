import * as z from 'zod/mini';
import type { Agent } from '../../agents/choose';
import type { RalphError } from '../../base/errors';
import { overridesSchema } from '../../workspace/runOptions';
import type { PrdFile } from '../../workspace/prdFile';
import type { Settings } from '../../workspace/settings';
import type { Question } from './questions';

export const recordedRequestSchema = z.object({
  /** Only this story. */
  story: z.optional(z.string()),
  overrides: overridesSchema,
  /** Each PRD gets a worktree and a branch of its own, as several always do. */
  onOwnBranches: z.optional(z.boolean()),
  /** Sets unmerged work on these PRDs aside, and builds them again. Resume does not repeat that. */
  startsAfresh: z.optional(z.boolean()),
  /** In place of building stories, it brings the PRD's branch and its pull request up to date. */
  sync: z.optional(z.enum(['once', 'follow', 'merge-only'])),
  /** After the stories, it opens a pull request and follows it. */
  opensPullRequest: z.optional(z.boolean()),
  /** What to change about `story`, which is done, or without one about the whole PRD. */
  refinement: z.optional(z.string()),
  /** Its process is on its own, with no terminal or window. Resume does not repeat that. */
  isBackground: z.optional(z.boolean()),
});

export interface RunRequest extends z.output<typeof recordedRequestSchema> {
  /** Absolute paths. */
  prds: string[];
  /** No story starts before this time, in epoch milliseconds. */
  startsAt?: number;
  /** It carries on the last run, so the stories that were queued for that stay queued. */
  isResumed?: boolean;
}

export interface PrdPlan {
  file: PrdFile;
  /** Where its stories land. Absent where HEAD is on no branch. */
  branch?: string;
  /** That is the user's own branch, even if they switch to another before the work begins. */
  isUsersBranch?: boolean;
  /** The branch has been merged, and the PRD has nothing left to build. */
  isFinished?: boolean;
  /** Where the branch starts, if not at the user's commit. With `isChoice`, they may want it to after all. */
  start?: { commit: string; base?: string; because: string; isChoice?: boolean };
}

/** What a run would do, and what stands in its way. */
export interface RunPreview {
  agent?: Agent;
  permissions: Settings['permissions'];
  sandbox: Settings['sandbox'];
  /** What would be confined, in one line. */
  confinement: string;
  plans: PrdPlan[];
  checks: string[];
  errors: RalphError[];
  warnings?: string[];
}

/** The editor or the terminal that has asked for some work. Questions reach it as events. */
export interface RunClient {
  /** Stops the work. */
  signal: AbortSignal;
  /** Whether somebody is there to answer this. If not, the work ends instead. */
  canAsk(question: Question): boolean;
  /** Before a run starts, a question that has a default choice takes it unasked. */
  acceptsDefaults?: boolean;
  /** Called before a run starts its first process. False calls it off. */
  confirm?(preview: RunPreview): Promise<boolean>;
}

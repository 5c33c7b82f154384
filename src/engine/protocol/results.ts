/** What the operations on finished work give back. */
import type { Range } from '../../git/history';
import type { Change } from '../../git/status';
import type { PrdFile } from '../../workspace/prdFile';

/** A file that differs between two revisions. */
export type FileChange = Change & Range;

/** A PRD whose branch has commits that the user's branch lacks. */
export interface Mergeable {
  file: PrdFile;
  name: string;
  branch: string;
  /** Why it is not finished, if it is not. */
  unfinished?: string;
  /** The branch holds a commit that the user has not approved yet. */
  awaitsReview: boolean;
}

export interface MergeStop {
  at: Mergeable;
  kind: 'conflict' | 'check' | 'blocked';
  message: string;
}

export interface PullRequestChoices {
  base?: string;
  isDraft?: boolean;
  title?: string;
}

export interface PullRequest extends PullRequestChoices {
  prd: string;
  /** The work is on this branch, which others share. So `branch` is yet to be made from it. */
  madeFrom?: string;
  remote: string;
  branch: string;
  title: string;
  body: string;
}

export interface Cleaned {
  freedBytes: number;
  /** What the worktrees took. */
  worktreeBytes: number;
  /** The refs that hold work which no story is waiting to take up. */
  spareRefs: string[];
}

export interface LiveWork {
  /** The agent's folder, and the commit that it was given. */
  root: string;
  parent: string;
  changes: Change[];
}

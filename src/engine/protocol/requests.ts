import type { Project } from '../../workspace/project';
import type { Overrides } from '../../workspace/settings';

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

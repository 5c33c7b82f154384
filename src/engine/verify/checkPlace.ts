/** The check worktree, as the gates use it. */
import type { CheckOutOptions, Files, SetUpFailure, Worktree } from '../worktrees/worktree';
import type { Slot } from '../worktrees/worktrees';

export interface CheckPlace {
  worktree: Worktree;
  /** Makes it hold a commit, with the PRD and Ralph's own folder as the user has them. */
  checkOut(commit: string, options?: CheckOutOptions): Promise<SetUpFailure | undefined>;
}

export function checkPlace({ check }: Slot, branch: string | undefined, given: Files): CheckPlace {
  return {
    worktree: check,
    checkOut: (commit, options) => check.checkOut(commit, { branch, given, ...options }),
  };
}

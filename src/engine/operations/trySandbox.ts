import { hasProblem, RalphError } from '../../base/errors';
import { headOf } from '../../git/history';
import { probeSandbox } from '../../sandbox/probe';
import { hasCommit } from '../run/start/repository';
import type { ProjectContext } from '../store/journal';
import { NO_LOG } from '../store/transcript';
import { hasFailed, runUncounted } from '../verify/runCheck';
import { type OperationSession, withSession } from './withSession';

const LONGEST_CHECK_SECONDS = 60;

/** `unavailable`: it cannot work on this machine. `fails`: the project's checks do not pass in it, or take too long to tell. */
export type SandboxTrial = 'passes' | 'fails' | 'unavailable';

/** Runs the checks in the sandbox, in a worktree. */
export async function trySandbox(
  context: ProjectContext,
  checks: readonly string[],
  signal: AbortSignal,
): Promise<SandboxTrial> {
  const { project, journal } = context;
  const pass = (session: OperationSession): Promise<boolean> =>
    session.worktrees.withSlot(async ({ check }) => {
      const limited = {
        ...session,
        settings: { ...session.settings, checkTimeoutSeconds: LONGEST_CHECK_SECONDS },
      };
      await check.checkOut(await headOf(project.root));
      for (const command of checks)
        if (hasFailed(await runUncounted(limited, check, NO_LOG, command))) return false;
      return true;
    });
  try {
    if (checks.length > 0 && (await hasCommit(journal)))
      return (await withSession(context, signal, pass, { sandbox: true })) ? 'passes' : 'fails';
    await probeSandbox(project);
    return checks.length > 0 ? 'fails' : 'passes';
  } catch (error) {
    if (!(error instanceof RalphError) && !signal.aborted) throw error;
    return error instanceof RalphError && hasProblem(error, 'no-sandbox') ? 'unavailable' : 'fails';
  }
}

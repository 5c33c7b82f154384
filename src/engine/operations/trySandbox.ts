import { hasProblem, RalphError } from '../../base/errors';
import { probeSandbox } from '../../sandbox/probe';
import { relativePath } from '../../workspace/files';
import type { RepoSession } from '../checkout/session';
import { withTemporaryChanges } from '../checkout/temporaryChanges';
import { hasCommit } from '../run/start/repository';
import type { ProjectContext } from '../store/journal';
import { IN_PLACE_SLOT } from '../store/slots';
import { NO_LOG, runUncounted } from '../verify/runCheck';
import { withSession } from './withSession';

const LONGEST_CHECK_SECONDS = 60;

/** `unavailable`: it cannot work on this machine. `fails`: the project's checks do not pass in it, or take too long to tell. */
export type SandboxTrial = 'passes' | 'fails' | 'unavailable';

/** Runs the checks in the sandbox, and undoes whatever they write. */
export async function trySandbox(
  context: ProjectContext,
  checks: readonly string[],
  signal: AbortSignal,
): Promise<SandboxTrial> {
  const { project, journal } = context;
  const pass = (session: RepoSession): Promise<boolean> => {
    const ralphDir = relativePath(project.root, project.ralphDir);
    const paths = {
      prd: `${ralphDir}/prd.md`,
      progress: `${ralphDir}/progress.txt`,
      ralphDir,
      others: [],
      folder: relativePath(project.root, project.folder),
    };
    const setup = {
      run: session.id,
      ref: { prd: paths.prd, story: 'checks', key: '' },
      checkout: session.checkout,
      isWorktree: false,
      paths,
    };
    const limited = {
      ...session,
      settings: { ...session.settings, checkTimeoutSeconds: LONGEST_CHECK_SECONDS },
    };
    return withTemporaryChanges(journal, IN_PLACE_SLOT, setup, async (checkout) => {
      for (const command of checks)
        if ((await runUncounted(limited, checkout, NO_LOG, command)).exitCode !== 0) return false;
      return true;
    });
  };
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

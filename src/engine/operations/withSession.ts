import { withStoppableGit } from '../../git/git';
import { readStatus, uncommittedPaths } from '../../git/status';
import type { Overrides } from '../../workspace/runOptions';
import { resolveSettings } from '../../workspace/settings';
import { deleteWorkRefs } from '../landing/settle';
import { recoverFromCrash } from '../run/start/recover';
import { confine } from '../run/start/sandbox';
import { Crowd } from '../session/crowd';
import type { RepoSession } from '../session/session';
import { supervised } from '../session/supervised';
import type { ProjectContext } from '../store/journal';
import { lendsCheckout, Worktrees } from '../worktrees/worktrees';

export interface OperationSession extends RepoSession {
  worktrees: Worktrees;
}

/** Does work outside a run, such as a revert or a merge. It takes the same lock as a run. */
export function withSession<T>(
  context: ProjectContext,
  signal: AbortSignal,
  work: (session: OperationSession) => Promise<T>,
  overrides: Overrides = {},
): Promise<T> {
  const { project, journal } = context;
  return journal.withLock('operation', async () => {
    await withStoppableGit({ signal }, () => recoverFromCrash(context));
    // What was built in the sandbox is checked and committed in it too.
    const { lastBuild, prds } = journal.state;
    const earlier = [
      lastBuild?.start.settings,
      ...[...prds.values()].map(({ awaitsMerge, settings }) => (awaitsMerge ? settings : undefined)),
    ];
    const settings = resolveSettings(project, {
      sandbox: earlier.some((each) => each?.sandbox) || undefined,
      ...overrides,
    });
    return supervised(journal, signal, async (supervisor) => {
      const session = {
        id: supervisor.runId,
        project,
        checkout: journal.checkout,
        journal,
        settings,
        supervisor,
        signal,
        crowd: new Crowd(),
      };
      await confine(session, true);
      // A checkout is lent only while it is clean.
      const isLent = lendsCheckout(settings) && uncommittedPaths(await readStatus(project.root)).length === 0;
      return work({ ...session, worktrees: new Worktrees(session, isLent) }).finally(() =>
        deleteWorkRefs(journal),
      );
    });
  });
}

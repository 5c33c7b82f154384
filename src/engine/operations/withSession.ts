import { withStoppableGit } from '../../git/git';
import type { Overrides } from '../../workspace/overrides';
import { resolveSettings } from '../../workspace/settings';
import type { RepoSession } from '../checkout/session';
import { deleteSpentWorkRefs } from '../checkout/workRefs';
import { recoverFromCrash } from '../run/start/recover';
import { confineIfAsked } from '../run/start/sandbox';
import type { ProjectContext } from '../store/journal';
import { supervised } from '../store/session';

/** Does work outside a run, such as a revert or a merge. It takes the same lock as a run. */
export function withSession<T>(
  context: ProjectContext,
  signal: AbortSignal,
  work: (session: RepoSession) => Promise<T>,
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
      };
      await confineIfAsked(session);
      return work(session).finally(() => deleteSpentWorkRefs(journal));
    });
  });
}

import { withStoppableGit } from '../../git/git';
import { readConfig } from '../../workspace/config';
import { resolveSettings } from '../../workspace/settings';
import type { RepoSession } from '../checkout/session';
import { deleteSpentWorkRefs } from '../checkout/workRefs';
import { recoverFromCrash } from '../run/start/recover';
import type { ProjectContext } from '../store/journal';
import { supervised } from '../store/session';

/** Does work outside a run, such as a revert or a merge. It takes the same lock as a run. */
export function withSession<T>(
  context: ProjectContext,
  signal: AbortSignal,
  work: (session: RepoSession) => Promise<T>,
): Promise<T> {
  const { project, journal } = context;
  return journal.withLock('operation', async () => {
    await withStoppableGit({ signal }, () => recoverFromCrash(context));
    const settings = resolveSettings(readConfig(project), {});
    return supervised(journal, signal, (supervisor) =>
      work({
        id: supervisor.runId,
        project,
        checkout: journal.checkout,
        journal,
        settings,
        supervisor,
        signal,
      }).finally(() => deleteSpentWorkRefs(journal)),
    );
  });
}

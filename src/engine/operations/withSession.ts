import { newRunId, Supervisor } from '../../process/supervisor';
import { readConfig } from '../../workspace/config';
import { resolveSettings } from '../../workspace/settings';
import type { RepoSession } from '../checkout/session';
import { recoverFromCrash } from '../run/start/recover';
import type { ProjectContext } from '../store/journal';

/** Does work outside a run, such as a revert or a merge. It takes the same lock as a run. */
export function withSession<T>(
  { project, journal }: ProjectContext,
  signal: AbortSignal,
  work: (session: RepoSession) => Promise<T>,
): Promise<T> {
  return journal.withLock('operation', async () => {
    await recoverFromCrash(journal);
    const id = newRunId();
    const settings = resolveSettings(readConfig(project), {});
    const supervisor = new Supervisor(id);
    try {
      return await work({ id, project, checkout: journal.checkout, journal, settings, supervisor, signal });
    } finally {
      supervisor.close();
    }
  });
}

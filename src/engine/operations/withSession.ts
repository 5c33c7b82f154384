/** Work that a person asks for outside a run, such as a revert or a merge. It holds the checkout as a run does. */
import { newRunId, Supervisor } from '../../process/supervisor';
import { readConfig } from '../../workspace/config';
import type { Project } from '../../workspace/project';
import { type Overrides, resolveSettings } from '../../workspace/settings';
import type { RepoSession } from '../checkout/session';
import { recoverFromCrash } from '../run/start/recover';
import { withLockedCheckout } from '../run/start/withLockedCheckout';
import type { Journal } from '../store/journal';

export interface SessionRequest {
  project: Project;
  overrides?: Overrides;
  signal: AbortSignal;
  /** Called before the first event, for a host that wants to show them. */
  onJournal?: (journal: Journal) => void;
}

export function withSession<T>(
  { project, overrides, signal, onJournal }: SessionRequest,
  work: (session: RepoSession) => Promise<T>,
): Promise<T> {
  return withLockedCheckout(project, async (checkout, journal) => {
    await recoverFromCrash(checkout, journal);
    onJournal?.(journal);
    const id = newRunId();
    const settings = resolveSettings(readConfig(project), overrides ?? {});
    const supervisor = new Supervisor(id);
    try {
      return await work({ id, project, checkout, journal, settings, supervisor, control: { signal } });
    } finally {
      supervisor.close();
    }
  });
}

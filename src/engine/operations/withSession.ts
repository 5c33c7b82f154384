/** Work that a person asks for outside a run, such as a revert or a merge. It holds the checkout as a run does. */
import { newRunId, Supervisor } from '../../process/supervisor';
import { readConfig } from '../../workspace/config';
import type { Project } from '../../workspace/project';
import { type Overrides, resolveSettings } from '../../workspace/settings';
import type { Errand } from '../checkout/session';
import { repairAfterCrash } from '../run/start/recover';
import { withCheckout } from '../run/start/withLockedCheckout';
import type { Journal } from '../store/journal';

export interface ErrandRequest {
  project: Project;
  overrides?: Overrides;
  signal: AbortSignal;
  /** Called before the first event, for a host that wants to show them. */
  onJournal?: (journal: Journal) => void;
}

export function onErrand<T>(
  { project, overrides, signal, onJournal }: ErrandRequest,
  work: (errand: Errand) => Promise<T>,
): Promise<T> {
  return withCheckout(project, async (checkout, journal) => {
    await repairAfterCrash(checkout, journal);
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

/** Work that a person asks for outside a run, such as a revert or a merge. It holds the checkout as a run does. */
import { checkoutAt } from '../git/checkout';
import { Supervisor } from '../process/supervisor';
import { readConfig } from '../workspace/config';
import { RalphError } from '../workspace/errors';
import type { Project } from '../workspace/project';
import { type Errand, newRunId } from './context';
import { Journal, stateDirOf } from './journal/journal';
import { withLock } from './journal/lock';
import { type Overrides, resolveSettings } from './settings';
import { repairAfterCrash } from './start/repair';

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
  const checkout = checkoutAt(project.root);
  if (!checkout) throw new RalphError('This folder is not a git repository. Run "git init".');
  return withLock(stateDirOf(checkout), async () => {
    const journal = new Journal(stateDirOf(checkout));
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

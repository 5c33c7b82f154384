import { RalphError } from '../../base/errors';
import { isStartedBy } from '../../process/supervisor';
import { Journal } from '../store/journal';

/** An agent must not approve its own work, nor answer for the user. */
export function assertAskedByUser({ state }: Journal): void {
  if (isStartedBy(state.runIds))
    throw new RalphError('Only a person can decide this, and not an agent or a check.');
}

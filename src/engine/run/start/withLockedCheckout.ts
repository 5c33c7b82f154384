import { RalphError } from '../../../base/errors';
import { type Checkout, checkoutAt } from '../../../git/checkout';
import type { Project } from '../../../workspace/project';
import { Journal, stateDirOf } from '../../store/journal';
import { withLock } from '../../store/lock';

/** Takes the project's checkout for as long as `work` lasts. Throws a `BusyError` if a run has it. */
export function withLockedCheckout<T>(
  project: Project,
  work: (checkout: Checkout, journal: Journal) => Promise<T>,
): Promise<T> {
  const checkout = checkoutAt(project.root);
  if (!checkout) throw new RalphError('This folder is not a git repository. Run "git init".');
  const stateDir = stateDirOf(checkout);
  return withLock(stateDir, () => work(checkout, new Journal(stateDir)));
}

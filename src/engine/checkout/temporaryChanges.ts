import { statOf } from '../../git/workingFiles';
import type { Journal } from '../store/journal';
import { temporarySlot } from '../store/slots';
import { backUpAndUndo } from './keep';
import { reconcileAfterAgent } from './reconcile';
import { type CheckoutSetup, StoryCheckout } from './storyCheckout';

/**
 * Uses a checkout for work that must leave no trace: whatever it changes is kept under a ref, and undone.
 * `onUndone` gets those paths, and of a folder that is gone again only the folder.
 */
export async function withTemporaryChanges<T>(
  journal: Journal,
  slot: string,
  setup: CheckoutSetup,
  work: (checkout: StoryCheckout) => Promise<T>,
  onUndone?: (paths: string[]) => void,
): Promise<T> {
  const checkout = await StoryCheckout.open(journal, temporarySlot(slot), { ...setup, isTemporary: true });
  checkout.enter({ name: 'idle' });
  try {
    return await work(checkout);
  } finally {
    const why =
      checkout.phase.name === 'idle'
        ? 'Files changed while the checks ran.'
        : 'Files changed while an agent was only allowed to read them.';
    const { changes } = await reconcileAfterAgent(checkout);
    await backUpAndUndo(checkout, changes, why);
    checkout.discard();
    onUndone?.([...new Set(changes.map(({ path }) => topmostMissing(checkout.root, path)))]);
  }
}

function topmostMissing(root: string, path: string): string {
  for (let slash = path.indexOf('/'); slash >= 0; slash = path.indexOf('/', slash + 1))
    if (!statOf(root, path.slice(0, slash))) return path.slice(0, slash + 1);
  return path;
}

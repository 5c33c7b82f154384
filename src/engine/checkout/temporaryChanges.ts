import { resetIndex } from '../../git/snapshot';
import { type Journal, notice } from '../store/journal';
import { reconcileAfterAgent } from './reconcile';
import { StoryCheckout, type CheckoutSetup } from './storyCheckout';

export function temporarySlot(slot: string): string {
  return `${slot}-temporary`;
}

/** Uses a checkout for work that must leave no trace: whatever it changes is kept under a ref, and undone. */
export async function withTemporaryChanges<T>(
  journal: Journal,
  slot: string,
  setup: CheckoutSetup,
  work: (checkout: StoryCheckout) => Promise<T>,
): Promise<T> {
  const checkout = await StoryCheckout.open(journal, temporarySlot(slot), setup);
  checkout.managed.refresh();
  checkout.enter({ name: 'idle' });
  try {
    return await work(checkout);
  } finally {
    const hasAgentRun = checkout.phase.name !== 'idle';
    const kept = await checkout.setAside('backup', (await reconcileAfterAgent(checkout)).changes);
    if (kept) await resetIndex(checkout.root, checkout.userPaths());
    if (kept && hasAgentRun)
      notice(
        checkout,
        `An agent that should only read changed files. Ralph has undone that; the changes are at ${kept.ref}.`,
      );
    checkout.discard();
  }
}

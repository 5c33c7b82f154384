import { resetIndex } from '../../git/snapshot';
import { type Journal, notice } from '../store/journal';
import { collect } from './reconcile';
import { Bench, type BenchSetup } from './storyCheckout';

export function borrowedSlot(slot: string): string {
  return `${slot}-borrowed`;
}

/** Lends a checkout for work that must leave no trace: whatever it changes is kept under a ref, and undone. */
export async function borrow<T>(
  journal: Journal,
  slot: string,
  setup: BenchSetup,
  work: (bench: Bench) => Promise<T>,
): Promise<T> {
  const bench = await Bench.open(journal, borrowedSlot(slot), setup);
  bench.checkpoint();
  bench.rest();
  try {
    return await work(bench);
  } finally {
    const { isResting } = bench.record;
    const kept = await bench.setAside('backup', (await collect(bench)).changes);
    if (kept) await resetIndex(bench.root, bench.personalPaths());
    if (kept && !isResting)
      notice(
        bench,
        `An agent that should only read changed files. Ralph has undone that; the changes are at ${kept.ref}.`,
      );
    bench.discard();
  }
}

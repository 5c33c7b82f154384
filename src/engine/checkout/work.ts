import type { Difference } from '../../git/snapshot';
import { isManaged } from './managedPaths';
import { isGenerated, markGenerated } from './recoveryRecord';
import type { StoryCheckout } from './storyCheckout';
import { type Authorship, withoutUserEdits } from './userEdits';

/** What a story has changed so far. */
export interface Work extends Authorship {
  /** Files that the agent wrote and that git would not record. */
  leftOut: string[];
}

/** Not Ralph's own files, nor files that only the user has edited. It changes nothing. */
export async function readWork(checkout: StoryCheckout, difference?: Difference): Promise<Work> {
  const { record, paths, ignored } = checkout;
  const found = difference ?? (await checkout.look());
  const edited = new Set(checkout.userEdits().map(({ path }) => path));
  return {
    ...(await withoutUserEdits(
      checkout,
      found.changes.filter(({ path }) => !isManaged(paths, path)),
    )),
    leftOut: ignored.changed(found).filter((path) => !edited.has(path) && !isGenerated(record, path)),
  };
}

/** Whatever `step` writes is no work of the agent's. */
export async function asGenerated(checkout: StoryCheckout, step: () => Promise<void>): Promise<void> {
  const written = async (): Promise<string[]> => {
    const { changes, leftOut } = await readWork(checkout);
    return [...changes.map(({ path }) => path), ...leftOut];
  };
  const byAgent = new Set((await written()).filter((path) => !isGenerated(checkout.record, path)));
  await step();
  markGenerated(
    checkout.record,
    (await written()).filter((path) => !byAgent.has(path)),
  );
}

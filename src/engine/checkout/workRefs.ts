/** The refs that hold the trees of open stories. */
import { basename } from 'node:path';
import { safeName } from '../../base/text';
import { deleteRefs, refsUnder } from '../../git/history';
import type { Journal } from '../store/journal';
import { openSlots } from '../store/slots';

export function workRefsOf({ dir }: Journal): string {
  return `refs/ralph/work/${safeName(basename(dir))}`;
}

/** Deletes those of stories that have ended. */
export async function deleteSpentWorkRefs(journal: Journal): Promise<void> {
  const { root } = journal.checkout;
  const open = openSlots(journal);
  const refs = await refsUnder(root, workRefsOf(journal));
  await deleteRefs(
    root,
    refs.filter((ref) => !open.includes(ref.split('/')[4] ?? '')),
  );
}

/** The refs that hold the trees of open stories. */
import { basename } from 'node:path';
import { safeName } from '../../base/text';
import { git } from '../../git/git';
import type { Journal } from '../store/journal';
import { openSlots } from '../store/slots';

export function workRefsOf({ dir }: Journal): string {
  return `refs/ralph/work/${safeName(basename(dir))}`;
}

/** Deletes those of stories that have ended. */
export async function deleteSpentWorkRefs(journal: Journal): Promise<void> {
  const { root } = journal.checkout;
  const open = openSlots(journal);
  const refs = (await git(root, ['for-each-ref', '--format=%(refname)', workRefsOf(journal)])).split('\n');
  const input = refs
    .filter((ref) => ref && !open.includes(ref.split('/')[4] ?? ''))
    .map((ref) => `delete ${ref}\n`)
    .join('');
  if (input) await git(root, ['update-ref', '--stdin'], { input });
}

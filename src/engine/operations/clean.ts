/** Old state: transcripts go by themselves, and kept work only when a person says so. */
import { git } from '../../git/git';
import type { Journal } from '../store/journal';

/** The refs of this checkout's runs that hold work which no story is waiting to take up. */
export async function spareRefs(root: string, { state }: Journal): Promise<string[]> {
  const waiting = [...state.stories.values()].filter(
    (story) => story.resumesKept === true || story.awaits === 'work',
  );
  const needed = new Set(waiting.map(({ kept }) => kept?.ref));
  const refs = (await git(root, ['for-each-ref', '--format=%(refname)', 'refs/ralph'])).split('\n');
  return refs.filter((ref) => state.runIds.has(ref.split('/')[3] ?? '') && !needed.has(ref));
}

export async function deleteRefs(root: string, refs: readonly string[]): Promise<void> {
  await git(root, ['update-ref', '--stdin'], { input: refs.map((ref) => `delete ${ref}\n`).join('') });
}

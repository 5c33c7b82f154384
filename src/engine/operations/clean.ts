/** Old state: transcripts go by themselves, and kept work only when the user says so. */
import { deleteRefs, refsUnder } from '../../git/history';
import type { Cleaned } from '../protocol/results';
import type { Journal, ProjectContext } from '../store/journal';
import { pruneTranscripts } from '../store/retention';
import { withSession } from './withSession';

/**
 * Removes the transcripts of all runs but the last. With `confirmAll`, it removes those too and deletes the spare
 * refs, or does nothing at all if the user declines.
 */
export function clean(
  context: ProjectContext,
  signal: AbortSignal,
  confirmAll?: (refs: string[]) => Promise<boolean>,
): Promise<Cleaned | undefined> {
  return withSession(context, signal, async ({ project: { root }, journal }) => {
    const spareRefs = await findSpareRefs(root, journal);
    const deletes = confirmAll && spareRefs.length > 0;
    if (deletes && !(await confirmAll(spareRefs))) return undefined;
    const freedBytes = pruneTranscripts(journal, { runs: confirmAll ? 0 : 1, bytes: 0 });
    if (deletes) await deleteRefs(root, spareRefs);
    return { freedBytes, spareRefs };
  });
}

async function findSpareRefs(root: string, { state }: Journal): Promise<string[]> {
  const waiting = state.stories
    .all()
    .filter((story) => story.resumesKept === true || story.awaits === 'work');
  const needed = new Set(waiting.map(({ kept }) => kept?.ref));
  const refs = await refsUnder(root, 'refs/ralph/kept', 'refs/ralph/backup');
  return refs.filter((ref) => state.runIds.has(ref.split('/')[3] ?? '') && !needed.has(ref));
}

/** Old state: transcripts go by themselves, and kept work only when the user says so. */
import { git } from '../../git/git';
import { deleteRefs, refsUnder } from '../../git/history';
import type { Cleaned } from '../protocol/results';
import type { Journal, ProjectContext } from '../store/journal';
import { pruneTranscripts } from '../store/retention';
import { worktreesFolder } from '../worktrees/location';
import { measure } from '../worktrees/mirror';
import { removeUnusedWorktrees, removeWorktrees } from '../worktrees/remove';
import { withSession } from './withSession';

/**
 * Removes the worktrees, and the transcripts of all runs but the last. With `confirmAll`, it removes those too and deletes the spare
 * refs, or does nothing at all if the user declines.
 */
export function clean(
  context: ProjectContext,
  signal: AbortSignal,
  confirmAll?: (refs: string[]) => Promise<boolean>,
): Promise<Cleaned | undefined> {
  return withSession(context, signal, async (session) => {
    const {
      project: { root },
      journal,
    } = session;
    const spareRefs = await findSpareRefs(root, journal);
    const deletes = confirmAll && spareRefs.length > 0;
    if (deletes && !(await confirmAll(spareRefs))) return undefined;
    const freedBytes = pruneTranscripts(journal, { runs: confirmAll ? 0 : 1, bytes: 0 });
    if (deletes) await deleteRefs(root, spareRefs);
    if (confirmAll) await deleteRefs(root, await refsOnBranches(root));
    const folder = worktreesFolder(session.checkout);
    const before = await measure(folder);
    await removeWorktrees(session, folder);
    await removeUnusedWorktrees(session);
    return { freedBytes, worktreeBytes: before.bytes - (await measure(folder)).bytes, spareRefs };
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

/** Those of done stories whose commits the current branch holds anyway. */
async function refsOnBranches(root: string): Promise<string[]> {
  return (await git(root, ['for-each-ref', '--format=%(refname)', '--merged=HEAD', 'refs/ralph/done']))
    .split('\n')
    .filter(Boolean);
}

import { existsSync } from 'node:fs';
import { unlessRefused } from '../../git/git';
import { pathMatcher } from '../../git/paths';
import { type Change, isNeverTracked } from '../../git/status';
import { changesIn } from '../../git/trees';
import { openSlots, readRecoveryRecord } from '../landing/recoveryRecord';
import type { LiveWork } from '../protocol/results';
import type { StoryRef } from '../protocol/values';
import { isManaged } from '../session/managedPaths';
import type { ProjectContext } from '../store/journal';
import { lentWorkingTree } from '../worktrees/lentCheckout';
import { ownWorkingTree } from '../worktrees/ownWorktree';
import { readWorktreeState } from '../worktrees/state';

/** What the agent of a running story has changed so far. It writes nothing, so the run does not notice. */
export async function liveWork(
  { journal }: ProjectContext,
  { prd, key }: StoryRef,
): Promise<LiveWork | undefined> {
  const keys = [key, ...(journal.state.recordOf({ prd, key })?.batch?.map((each) => each.key) ?? [])];
  const record = openSlots(journal)
    .flatMap((slot) => readRecoveryRecord(journal, slot) ?? [])
    .find(({ ref }) => ref.prd === prd && keys.includes(ref.key));
  const root = record?.agent?.root ?? record?.leftOut?.root;
  if (!record || root === undefined) return undefined;
  const { agent, candidate, paths } = record;
  if (!agent)
    return (
      candidate && {
        root,
        parent: candidate.from,
        changes: await changesIn(journal.checkout.root, candidate),
      }
    );

  const files =
    root === journal.checkout.root ? lentWorkingTree(journal) : ownWorkingTree(journal.checkout, root);
  const status = existsSync(root) ? await unlessRefused(files.status()) : undefined;
  const isLocal = pathMatcher(readWorktreeState(root)?.localPaths ?? []);
  const isWork = ({ path, kind }: Change): boolean =>
    !isManaged(paths, path) &&
    !agent.excepted.includes(path) &&
    (kind !== 'added' || !(isLocal(path) || isNeverTracked(path)));
  return {
    root,
    parent: agent.parent,
    changes: status?.unstaged.filter(isWork).sort((a, b) => a.path.localeCompare(b.path)) ?? [],
  };
}

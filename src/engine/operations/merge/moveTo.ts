import { resolve } from 'node:path';
import { currentBranch, fastForward, fastForwardAround, pathsInTheWay } from '../../../git/branches';
import type { Checkout } from '../../../git/checkout';
import { fileAt, headOf } from '../../../git/history';
import { readBytes, sameBytes, writeIfChanged } from '../../../workspace/files';
import type { ManagedPaths } from '../../checkout/managedPaths';
import { syncedPathsOf, PrdSync, withTicks } from '../../isolation/worktrees/prdSync';

/** Returns what keeps the user's branch from moving. Their own edits to the PRD stay, and gain the ticks. */
export async function moveTo(
  checkout: Checkout,
  into: string,
  paths: ManagedPaths,
  before: string,
  commit: string,
): Promise<string | undefined> {
  const { root } = checkout;
  if ((await currentBranch(root)) !== into || (await headOf(root)) !== before)
    return 'Your checkout has moved meanwhile. Merge again.';
  if (await fastForward(root, commit)) return undefined;
  const own = new PrdSync(checkout, await syncedPathsOf(root, paths)).committedPaths;
  if (!(await fastForwardAround(root, commit, own))) {
    const edited = (await pathsInTheWay(root, commit)).filter((path) => !own.includes(path));
    return `It would overwrite your uncommitted ${edited.join(', ') || 'changes'}. Commit or stash them, then merge again.`;
  }
  for (const path of own) {
    const [mine, merged] = [readBytes(resolve(root, path)), await fileAt(root, commit, path)];
    if (!merged) continue;
    const isUnedited = !mine || sameBytes(mine, await fileAt(root, before, path));
    const isWithin =
      path === paths.progress &&
      mine
        ?.toString()
        .split('\n')
        .every((line) => merged.includes(line));
    if (isUnedited || isWithin) writeIfChanged(resolve(root, path), merged);
    else if (path === paths.prd) writeIfChanged(resolve(root, path), withTicks(path, mine, merged));
  }
  return undefined;
}

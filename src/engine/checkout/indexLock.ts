import { existsSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { RalphError } from '../../base/errors';
import type { Checkout } from '../../git/checkout';
import { filesUnder } from '../../git/workingFiles';
import { folderOf, listProcesses } from '../../process/table';
import { isInside } from '../../workspace/files';
import { type Journal, notice } from '../store/journal';

const STALE_AFTER_MS = 1500;
const PATIENCE_MS = 10_000;

/** A killed git leaves its `index.lock`. Ralph removes one only when it can see that no git works here. */
export async function clearStaleIndexLock(
  run: { journal: Journal },
  { root, gitDir }: Checkout,
): Promise<void> {
  const path = join(gitDir, 'index.lock');
  const started = Date.now();
  for (
    let lock = statSync(path, { throwIfNoEntry: false });
    lock;
    lock = statSync(path, { throwIfNoEntry: false })
  ) {
    if (Date.now() - Math.min(lock.mtimeMs, started) > STALE_AFTER_MS && !mayGitBeWorking(root)) {
      rmSync(path, { force: true });
      return notice(run, 'Ralph removed an index.lock that an earlier git command had left behind.');
    }
    if (Date.now() - started > PATIENCE_MS) {
      throw new RalphError(
        `Git's index is locked. Let the other git command finish or, if there is none, delete ${path}.`,
      );
    }
    await sleep(100);
  }
}

function mayGitBeWorking(root: string): boolean {
  if (process.platform === 'win32') return true;
  return listProcesses().some(({ name, pid }) => name === 'git' && isInside(root, folderOf(pid) ?? root));
}

/** After a crash, a git of Ralph's may have left a lock on a ref too. */
export async function clearStaleLocks(journal: Journal): Promise<void> {
  const { checkout } = journal;
  await clearStaleIndexLock({ journal }, checkout);
  const isLock = (path: string): boolean => path.endsWith('/') || path.endsWith('.lock');
  const locks = [
    join(checkout.gitDir, 'HEAD.lock'),
    ...['packed-refs.lock', ...(filesUnder(checkout.commonDir, 'refs/', isLock, 10_000) ?? [])].map((path) =>
      join(checkout.commonDir, path),
    ),
  ].filter((path) => existsSync(path));
  if (locks.length > 0 && !mayGitBeWorking(checkout.root))
    for (const path of locks) rmSync(path, { force: true });
}

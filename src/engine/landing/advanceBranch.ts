/** The one way in which Ralph moves a branch, and with it the user's files. */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Mutex } from '../../base/mutex';
import { checkoutOf } from '../../git/branches';
import { isBranchHeld, isSurelyOn } from '../../git/checkout';
import { fastForward, moveRefs, type MoveResult, type OtherGit } from '../../git/fastForward';
import { GIT_PATIENCE_MS, isGitAtWork, SWITCHES, untilGitIsQuiet } from '../../process/gitAtWork';
import { fingerprint, readBytes, realPath } from '../../workspace/files';
import type { Repository } from '../session/session';
import { moveRecordPath } from '../session/supervised';
import type { PrdFiles } from './prdFiles';
import type { Arrival } from './target';

export function refOf(branch: string | undefined): string {
  return branch === undefined ? 'HEAD' : `refs/heads/${branch}`;
}

/** Waits a little for a git command of the user's, and then counts as blocked. */
export async function advanceBranch(
  { checkout, journal }: Repository,
  prdFiles: PrdFiles,
  branch: string | undefined,
  { from, to, message, ref, files }: Arrival,
): Promise<MoveResult> {
  for (const started = Date.now(); ; await sleep(50)) {
    const holder =
      branch === undefined || isSurelyOn(checkout, branch)
        ? checkout.root
        : await checkoutOf(checkout.root, branch);
    const root = holder !== undefined && existsSync(holder) ? realPath(holder) : checkout.root;
    const own = files.map(async (file) => {
      const mine = readBytes(join(root, file.path));
      return {
        path: file.path,
        was: fingerprint(mine),
        now: (await prdFiles.homeVersion(file, mine)).toString('base64'),
      };
    });
    const move = { root, ref: refOf(branch), from, to, message, alsoAt: ref, own: await Promise.all(own) };
    const otherGit: OtherGit = {
      isAtWork: () => isGitAtWork(root),
      untilSwitched: () => untilGitIsQuiet(root, SWITCHES),
    };
    const result = await moves.run(() => fastForward(moveRecordPath(journal), move, otherGit));
    if (result.is !== 'busy') return result;
    if (Date.now() - started < GIT_PATIENCE_MS) continue;
    if (holder === undefined && branch !== undefined && !isBranchHeld(checkout, branch))
      return { is: (await moveRefs(move)) ? 'moved' : 'stale' };
    return { is: 'blocked', by: 'another git command, or an index.lock that one has left' };
  }
}

// The PRDs of a run share one record of the move that is under way.
const moves = new Mutex();

/** Fast-forwards a branch that somebody has checked out. That rewrites their files, so it is recorded first. */
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import * as z from 'zod';
import { tryParseJson } from '../../base/json';
import { branchTip, currentBranch, fastForward, fastForwardAround, pathsInTheWay } from '../../git/branches';
import { git } from '../../git/git';
import { changesIn, fileAt, isAncestor } from '../../git/history';
import { unstage } from '../../git/ownIndex';
import { restore } from '../../git/snapshot';
import { readStatus } from '../../git/status';
import { statOf } from '../../git/workingFiles';
import { readBytes, readText, sameBytes, writeIfChanged, writeState } from '../../workspace/files';
import { choicesSchema } from '../checkout/recoveryRecord';
import type { Journal } from '../store/journal';
import { withTicks } from './worktrees/prdSync';

const moveSchema = z.object({
  root: z.string(),
  branch: z.string(),
  from: z.string(),
  to: z.string(),
  /** These stay in the working tree as they are, edited or not. */
  around: z.array(z.string()),
  /** For a merge: the PRD whose ticks the user's own copy is to gain. */
  merge: z
    .object({ prd: z.string(), progress: z.string(), branch: z.string(), choices: choicesSchema })
    .optional(),
});

export type Move = z.output<typeof moveSchema>;

function recordPath({ dir }: Journal): string {
  return join(dir, 'move.json');
}

/** False, with nothing changed, if the branch has moved on or an edit is in the way. */
export async function moveCheckout(journal: Journal, move: Move): Promise<boolean> {
  const { root, branch, to, around } = move;
  if ((await pathsInTheWay(root, to)).some((path) => !around.includes(path))) return false;
  writeState(recordPath(journal), JSON.stringify(move));
  const hasMoved =
    (await fastForward(root, branch, to)) || (await fastForwardAround(root, branch, to, around));
  if (hasMoved) await finishMove(journal, move);
  else if ((await branchTip(root, branch)) === move.from) await undoMove(move);
  rmSync(recordPath(journal));
  return hasMoved;
}

/** Finishes or undoes a move that a crash has cut short. */
export async function recoverMove(journal: Journal): Promise<void> {
  const move = moveSchema.safeParse(tryParseJson(readText(recordPath(journal)) ?? '')).data;
  if (move && existsSync(move.root)) {
    const tip = await branchTip(move.root, move.branch);
    if (tip && (await isAncestor(move.root, move.to, tip))) await finishMove(journal, move);
    else if (tip === move.from && (await currentBranch(move.root)) === move.branch) await undoMove(move);
  }
  rmSync(recordPath(journal), { force: true });
}

async function finishMove(journal: Journal, { root, branch, from, to, around, merge }: Move): Promise<void> {
  if (!merge) return;
  for (const path of around) {
    const [mine, merged] = [readBytes(resolve(root, path)), await fileAt(root, to, path)];
    if (!merged) continue;
    const isUnedited = !mine || sameBytes(mine, await fileAt(root, from, path));
    const lines = new Set(merged.toString().split('\n'));
    const isWithin =
      path === merge.progress &&
      mine
        ?.toString()
        .split('\n')
        .every((line) => lines.has(line));
    if (isUnedited || isWithin) writeIfChanged(resolve(root, path), merged);
    else if (path === merge.prd) writeIfChanged(resolve(root, path), withTicks(merge, mine, merged));
  }
  journal.append({ type: 'merged', prd: merge.prd, branch: merge.branch, into: branch, commit: to });
}

/**
 * Git writes the files before it moves the branch, and a full disk or a crash can come between. A file goes
 * back only if it is empty, missing or just as the new commit has it, so nothing of the user's is lost.
 */
async function undoMove({ root, from, to, around }: Move): Promise<void> {
  const changes = (await changesIn(root, { from, to })).filter(({ path }) => !around.includes(path));
  const folder = mkdtempSync(join(tmpdir(), 'ralph-'));
  const index = join(folder, 'index');
  try {
    await git(root, ['read-tree', to], { index });
    const unlikeNew = new Set((await readStatus(root, index)).unstaged.map(({ path }) => path));
    const written = changes.filter(({ path }) => !unlikeNew.has(path) || !statOf(root, path)?.size);
    await git(root, ['read-tree', from], { index });
    await restore(root, index, written);
    const undone = new Set([...written.map(({ path }) => path), ...around]);
    await unstage(root, (path) => !undone.has(path));
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Keeps the PRD and its progress file in step between the user's checkout, a branch and the worktrees. */
import { basename, join, resolve } from 'node:path';
import { currentBranch } from '../../../git/branches';
import type { Checkout } from '../../../git/checkout';
import { git, unlessRefused } from '../../../git/git';
import { fileAt } from '../../../git/history';
import { ignoredAmong } from '../../../git/status';
import { findAgain } from '../../../prd/ids';
import type { Prd, Story } from '../../../prd/model';
import { withoutTicks, withTicksOf } from '../../../prd/write';
import { encode, encodingOf } from '../../../workspace/encoding';
import { readBytes, sameBytes, writeIfChanged } from '../../../workspace/files';
import { readPrdBytes } from '../../../workspace/prdFile';
import { isInCheckout, type ManagedPaths, prdOf, recordPaths } from '../../checkout/managedPaths';
import type { SyncedPaths } from '../../checkout/recoveryRecord';
import type { StoryCheckout } from '../../checkout/storyCheckout';
import { isBuilt } from '../../protocol/storyRecord';
import type { Journal } from '../../store/journal';

export async function syncedPathsOf(root: string, paths: ManagedPaths): Promise<SyncedPaths> {
  return {
    prd: paths.prd,
    progress: paths.progress,
    choices: paths.choices,
    ignored: await ignoredAmong(root, recordPaths(paths)),
  };
}

/** `mine`, with the ticks of `theirs`. */
export function withTicks(
  paths: Pick<ManagedPaths, 'prd' | 'choices'>,
  mine: Buffer,
  theirs: Buffer,
): Buffer {
  return encode(withTicksOf(prdOf(paths, mine), prdOf(paths, theirs)), encodingOf(mine));
}

export class PrdSync {
  private readonly checkout: Checkout;
  /** The PRD on the unmerged branch, when this run first looked. */
  private onBranchAtFirst?: Prd;

  constructor(
    private readonly journal: Journal,
    readonly paths: SyncedPaths,
  ) {
    this.checkout = journal.checkout;
  }

  get committedPaths(): string[] {
    return recordPaths(this.paths).filter((path) => !this.paths.ignored.includes(path));
  }

  /** A file outside the checkout gets a place beside the worktree. */
  pathsIn(worktreeRoot: string, paths: ManagedPaths): ManagedPaths {
    const place = (path: string): string =>
      isInCheckout(path) ? path : join(`${worktreeRoot}-prd`, basename(path));
    return {
      ...paths,
      prd: place(paths.prd),
      progress: place(paths.progress),
      others: paths.others.filter(isInCheckout),
    };
  }

  /** The user's text, with the ticks of a branch that they do not have checked out. */
  async prdBytes(unmergedRef: string | undefined): Promise<Buffer> {
    const { root } = this.checkout;
    const { prd } = this.paths;
    const mine = readPrdBytes(resolve(root, prd));
    const found =
      unmergedRef && this.committedPaths.includes(prd) ? await fileAt(root, unmergedRef, prd) : undefined;
    const theirs = found && this.withoutForeignTicks(found);
    if (!unmergedRef || !theirs || theirs.equals(mine)) return mine;
    const base = await unlessRefused(git(root, ['merge-base', 'HEAD', unmergedRef]));
    return base && sameBytes(await fileAt(root, base, prd), mine)
      ? theirs
      : withTicks(this.paths, mine, theirs);
  }

  /** The user does not have that branch checked out, so a tick that Ralph did not land there is nobody's to make. */
  private withoutForeignTicks(bytes: Buffer): Buffer {
    const { state } = this.journal;
    const prd = prdOf(this.paths, bytes);
    const atFirst = (this.onBranchAtFirst ??= prd);
    const isRalphs = (story: Story): boolean => {
      const record = state.recordOf(state.refOf(this.paths.prd, prd, story));
      return isBuilt(record) || record?.state === 'running';
    };
    const foreign = prd.stories.filter(
      (story) => story.done && findAgain(story, atFirst)?.done === false && !isRalphs(story),
    );
    return foreign.length > 0 ? encode(withoutTicks(prd, foreign), encodingOf(bytes)) : bytes;
  }

  /** Writes both files into a worktree that stands at the branch's newest commit. */
  async copyToWorktree(root: string, paths: ManagedPaths, unmergedRef: string | undefined): Promise<void> {
    const progress = resolve(root, paths.progress);
    const hasOwn =
      unmergedRef &&
      this.committedPaths.includes(this.paths.progress) &&
      (await fileAt(root, 'HEAD', paths.progress));
    writeIfChanged(resolve(root, paths.prd), await this.prdBytes(unmergedRef));
    if (!hasOwn) writeIfChanged(progress, readBytes(resolve(this.checkout.root, this.paths.progress)));
  }

  /** Once a story's commit is on its branch, brings its tick and its progress entry to the user's files. */
  async copyFromWorktree(checkout: StoryCheckout, branch: string): Promise<void> {
    const { root } = this.checkout;
    const isHere = (await currentBranch(root)) === branch;
    for (const file of ['prd', 'progress'] as const) {
      if (!isHere && this.committedPaths.includes(this.paths[file])) continue;
      const path = resolve(root, this.paths[file]);
      const [mine, landed] = [readBytes(path), checkout.managed.current(checkout.paths[file])];
      if (!landed) continue;
      // The user may have saved since the worktree got its copy.
      if (!mine || sameBytes(mine, checkout.managed.expected(checkout.paths[file])) || mine.equals(landed))
        writeIfChanged(path, landed);
      else if (file === 'prd') writeIfChanged(path, withTicks(this.paths, mine, landed));
    }
  }
}

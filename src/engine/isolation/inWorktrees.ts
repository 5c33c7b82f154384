import { Queue } from '../../base/queue';
import { applyRanges } from '../../git/apply';
import { restore } from '../../git/snapshot';
import { resetWorktree } from '../../git/worktrees';
import type { Prd } from '../../prd/model';
import { prdFrom } from '../../workspace/prdFile';
import { land, type Landing, type Verified } from '../checkout/land';
import type { ManagedPaths } from '../checkout/managedPaths';
import { reconcileAfterAgent, reconcileIfPossible } from '../checkout/reconcile';
import { writeFailureNote } from '../checkout/records';
import { StoryCheckout, type CheckoutSetup } from '../checkout/storyCheckout';
import { withTemporaryChanges } from '../checkout/temporaryChanges';
import type { Failure, StoryRef } from '../protocol/events';
import type { StoryRun, Run } from '../run/context';
import type { Transcript } from '../store/transcript';
import type { Isolation } from './isolation';
import type { Worktree, WorktreePool } from './worktrees/pool';
import type { PrdSync } from './worktrees/prdSync';
import { keepInterrupted } from './worktrees/recover';
import type { TargetBranch } from './worktrees/targetBranch';

/** Builds each story in a worktree. Results land one at a time, each on the branch's newest commit. */
export class InWorktrees implements Isolation {
  private readonly landings = new Queue();
  private readonly worktrees = new Map<StoryCheckout, Worktree>();

  constructor(
    private readonly run: Run,
    private readonly paths: ManagedPaths,
    private readonly pool: WorktreePool,
    private readonly prdSync: PrdSync,
    private readonly target: TargetBranch,
  ) {}

  get branch(): string {
    return this.target.name;
  }

  get awaitsMerge(): boolean {
    return this.target.awaitsMerge;
  }

  get ticksBeforeMerge(): true | undefined {
    return (this.awaitsMerge && !this.prdSync.committedPaths.includes(this.paths.prd)) || undefined;
  }

  tip(): Promise<string> {
    return this.target.tip();
  }

  readPrd(): Promise<Prd> {
    return this.target.betweenMoves(async (unmergedRef) =>
      prdFrom(this.paths.prd, await this.prdSync.prdBytes(unmergedRef)),
    );
  }

  async withTemporaryCheckout<T>(
    purpose: string,
    work: (storyCheckout: StoryCheckout) => Promise<T>,
  ): Promise<T> {
    const worktree = await this.pool.take(await this.tip(), this.paths.prd);
    const setup = await this.prepareWorktree(worktree, { prd: this.paths.prd, story: purpose, key: '' });
    const result = await withTemporaryChanges(this.run.journal, worktree.name, setup, work);
    this.pool.giveBack(worktree);
    return result;
  }

  async open(storyRun: StoryRun): Promise<StoryCheckout> {
    const worktree = await this.pool.take(await this.tip(), this.paths.prd);
    const storyCheckout = await StoryCheckout.open(
      this.run.journal,
      worktree.name,
      await this.prepareWorktree(worktree, storyRun.ref),
    );
    storyCheckout.record.home = this.prdSync.paths;
    // Git keeps an agent off a branch that the person has checked out.
    if (this.awaitsMerge) storyCheckout.record.target = this.branch;
    this.worktrees.set(storyCheckout, worktree);
    return storyCheckout;
  }

  land(
    storyRun: StoryRun,
    storyCheckout: StoryCheckout,
    verified: Verified,
    log: Transcript,
  ): Promise<Landing> {
    return this.landings.run(async () => {
      for (;;) {
        this.run.control.signal.throwIfAborted();
        const tip = await this.tip();
        const failure =
          tip === storyCheckout.snapshot.head
            ? undefined
            : await this.rebase(storyRun, storyCheckout, tip, verified, log);
        if (failure) return { failure };
        await this.target.betweenMoves((unmergedRef) =>
          this.prdSync.copyToWorktree(storyCheckout.root, storyCheckout.paths, unmergedRef),
        );
        storyCheckout.beginAgentTurn();
        const landing = await land(storyRun, storyCheckout, verified, log);
        if ('failure' in landing || (await this.target.advance(storyCheckout, landing.work))) return landing;
      }
    });
  }

  noteFailure(storyRun: StoryRun, note: string): void {
    // A run on a branch of its own leaves the person's files alone.
    if (!this.awaitsMerge) writeFailureNote(this.run.checkout.root, storyRun, note);
  }

  finish(storyCheckout: StoryCheckout): Promise<void> {
    storyCheckout.discard();
    return Promise.resolve();
  }

  release(storyCheckout: StoryCheckout): void {
    const worktree = this.worktrees.get(storyCheckout);
    this.worktrees.delete(storyCheckout);
    if (worktree) this.pool.giveBack(worktree);
  }

  async suspend(_: StoryRun, storyCheckout: StoryCheckout): Promise<void> {
    // It tells of a PRD that the agent changed.
    if (!storyCheckout.record.landing && !storyCheckout.record.inTransit)
      await reconcileIfPossible(storyCheckout);
    await keepInterrupted(storyCheckout);
  }

  private async prepareWorktree({ checkout }: Worktree, ref: StoryRef): Promise<CheckoutSetup> {
    const paths = this.prdSync.pathsIn(checkout.root, this.paths);
    await this.target.betweenMoves((unmergedRef) =>
      this.prdSync.copyToWorktree(checkout.root, paths, unmergedRef),
    );
    return { run: this.run.id, ref, checkout, isWorktree: true, paths, ignored: this.prdSync.paths.ignored };
  }

  /** Moves the work onto a newer commit and checks it again there. Updates `verified`, or says why not. */
  private async rebase(
    storyRun: StoryRun,
    storyCheckout: StoryCheckout,
    tip: string,
    verified: Verified,
    log: Transcript,
  ): Promise<Failure | undefined> {
    const { root, record } = storyCheckout;
    log.line(`${this.branch} has moved on. Checking the work on top of it`);
    const changes = await storyCheckout.work();
    const work = await storyCheckout.commitWithoutRef(verified.changes);
    Object.assign(record, { inTransit: work, landing: undefined });
    storyCheckout.save();
    await restore(root, storyCheckout.snapshot, changes);
    await resetWorktree(root, tip);
    const worktree = this.worktrees.get(storyCheckout);
    if (worktree) await this.pool.setUp(worktree, this.paths.prd);
    await storyCheckout.snapshotAgain();
    const conflicts = await applyRanges(root, storyCheckout.snapshot, [work]);
    const ref = conflicts.length > 0 && (await storyCheckout.keepCommit('backup', work.to));
    record.inTransit = undefined;
    storyCheckout.beginAgentTurn();
    if (ref) {
      const detail = `Your earlier work has been taken out of the tree. "git show ${ref}" shows it.`;
      return {
        reason: `Work that landed meanwhile also changed ${conflicts.join(', ')}, so the story is built again on top of it.`,
        detail,
        isConflict: true,
      };
    }
    if (verified.changes.length === 0) return undefined;
    const { results, failure } = await storyRun.prdRun.checks.run(this.run, storyCheckout, log, storyRun);
    verified.checks = results;
    verified.changes = (await reconcileAfterAgent(storyCheckout)).changes;
    return failure && { ...failure, reason: `With the work that landed meanwhile: ${failure.reason}` };
  }
}

import { Queue } from '../../base/queue';
import { applyRanges } from '../../git/apply';
import { restore } from '../../git/snapshot';
import { resetWorktree } from '../../git/worktrees';
import type { Prd } from '../../prd/model';
import { prdFrom } from '../../workspace/prdFile';
import { land, type Landed, type Landing, landingEvent } from '../checkout/land';
import type { ManagedPaths } from '../checkout/managedPaths';
import { reconcileAfterAgent, reconcileIfPossible } from '../checkout/reconcile';
import { writeFailureNote } from '../checkout/records';
import type { RepoSession } from '../checkout/session';
import { type CheckoutSetup, StoryCheckout } from '../checkout/storyCheckout';
import { withTemporaryChanges } from '../checkout/temporaryChanges';
import type { StoryToBuild, VerifiedStory } from '../checkout/verifiedStory';
import type { StoryRef } from '../protocol/values';
import type { Transcript } from '../store/transcript';
import type { Isolation, Recheck } from './isolation';
import type { WorktreePool } from './worktrees/pool';
import type { PrdSync } from './worktrees/prdSync';
import type { Worktree } from './worktrees/prepare';
import { keepInterrupted } from './worktrees/recover';
import type { TargetBranch } from './worktrees/targetBranch';

/** Builds each story in a worktree. Results land one at a time, each on the branch's newest commit. */
export class InWorktrees implements Isolation {
  private readonly landings = new Queue();
  private readonly worktrees = new Map<StoryCheckout, Worktree>();

  constructor(
    private readonly session: RepoSession,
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

  /** Git ignores the PRD, so its ticks do not wait for the merge as the commits do. */
  private get ticksBeforeMerge(): true | undefined {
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

  async withTemporaryCheckout<T>(purpose: string, work: (checkout: StoryCheckout) => Promise<T>): Promise<T> {
    const worktree = await this.pool.take(await this.tip(), this.paths.prd);
    const setup = await this.prepareWorktree(worktree, { prd: this.paths.prd, story: purpose, key: '' });
    const result = await withTemporaryChanges(this.session.journal, worktree.name, setup, work);
    this.pool.giveBack(worktree);
    return result;
  }

  async open(ref: StoryRef): Promise<StoryCheckout> {
    const worktree = await this.pool.take(await this.tip(), this.paths.prd);
    const checkout = await StoryCheckout.open(
      this.session.journal,
      worktree.name,
      await this.prepareWorktree(worktree, ref),
    );
    checkout.record.home = this.prdSync.paths;
    // Git keeps an agent off a branch that the user has checked out.
    if (this.awaitsMerge) checkout.record.target = this.branch;
    this.worktrees.set(checkout, worktree);
    return checkout;
  }

  land(
    checkout: StoryCheckout,
    verified: VerifiedStory,
    log: Transcript,
    recheck: Recheck,
  ): Promise<Landing> {
    return this.landings.run(async () => {
      for (let current = verified; ;) {
        this.session.signal.throwIfAborted();
        const tip = await this.tip();
        if (tip !== checkout.snapshot.head) {
          log.line(`${this.branch} has moved on. Checking the work on top of it`);
          const rebased = await this.rebase(checkout, tip, current, recheck);
          if ('failure' in rebased) return rebased;
          current = rebased;
        }
        await this.target.betweenMoves((unmergedRef) =>
          this.prdSync.copyToWorktree(checkout.root, checkout.paths, unmergedRef),
        );
        checkout.beginAgentTurn();
        const landing = await land(
          this.session,
          checkout,
          current,
          landingEvent(current, this.ticksBeforeMerge),
          log,
        );
        if ('failure' in landing) return landing;
        // The move may have sent the commit to a spare branch, which changes what the event says.
        if (await this.target.advance(checkout, landing.event.work))
          return {
            ...landing,
            event: {
              ...landing.event,
              ...landingEvent(current, this.ticksBeforeMerge),
              work: landing.event.work,
            },
          };
      }
    });
  }

  noteFailure(story: StoryToBuild, note: string): void {
    // A run on a branch of its own leaves the user's files alone.
    if (!this.awaitsMerge) writeFailureNote(this.session.checkout.root, story, note);
  }

  finish(checkout: StoryCheckout): Promise<void> {
    checkout.discard();
    return Promise.resolve();
  }

  release(checkout: StoryCheckout): void {
    const worktree = this.worktrees.get(checkout);
    this.worktrees.delete(checkout);
    if (worktree) this.pool.giveBack(worktree);
  }

  async suspend(checkout: StoryCheckout): Promise<void> {
    const { name } = checkout.phase;
    // Reconcile first, so that the user is warned if the agent edited the PRD.
    if (name === 'idle' || name === 'agent-running') await reconcileIfPossible(checkout);
    await keepInterrupted(checkout);
  }

  private async prepareWorktree({ checkout }: Worktree, ref: StoryRef): Promise<CheckoutSetup> {
    const paths = this.prdSync.pathsIn(checkout.root, this.paths);
    await this.target.betweenMoves((unmergedRef) =>
      this.prdSync.copyToWorktree(checkout.root, paths, unmergedRef),
    );
    return {
      run: this.session.id,
      ref,
      checkout,
      isWorktree: true,
      paths,
      ignored: this.prdSync.paths.ignored,
    };
  }

  /** Moves the work onto a newer commit and checks it again there. */
  private async rebase(
    checkout: StoryCheckout,
    tip: string,
    verified: VerifiedStory,
    recheck: Recheck,
  ): Promise<VerifiedStory | Exclude<Landing, Landed>> {
    const { root } = checkout;
    const changes = await checkout.work();
    const work = await checkout.commitWithoutRef(verified.changes);
    checkout.enter({ name: 'rebasing', work });
    await restore(root, checkout.snapshot, changes);
    await resetWorktree(root, tip);
    const worktree = this.worktrees.get(checkout);
    if (worktree) await this.pool.setUp(worktree, this.paths.prd);
    await checkout.snapshotAgain();
    const conflicts = await applyRanges(root, checkout.snapshot, [work]);
    const ref = conflicts.length > 0 && (await checkout.keepCommit('backup', work.to));

    checkout.beginAgentTurn();
    if (ref) {
      const detail = `Your earlier work has been taken out of the tree. "git show ${ref}" shows it.`;
      const reason = `Work that landed meanwhile also changed ${conflicts.join(', ')}, so the story is built again on top of it.`;
      return { failure: { reason, detail, isConflict: true } };
    }
    if (verified.changes.length === 0) return verified;
    const { results: checks, failure } = await recheck();
    const rebased = { ...verified, checks, changes: (await reconcileAfterAgent(checkout)).changes };
    return failure
      ? { checks, failure: { ...failure, reason: `With the work that landed meanwhile: ${failure.reason}` } }
      : rebased;
  }
}

import { Queue } from '../../base/queue';
import { listed } from '../../base/text';
import { applyRanges } from '../../git/apply';
import { restore } from '../../git/snapshot';
import { resetWorktree } from '../../git/worktrees';
import type { Prd } from '../../prd/model';
import type { Candidate } from '../checkout/candidate';
import { commitWork, keepCommit } from '../checkout/keep';
import { land, type Landing, landingEvent } from '../checkout/land';
import type { ManagedPaths } from '../checkout/managedPaths';
import { prdOf } from '../checkout/managedPaths';
import { reconcileIfPossible } from '../checkout/reconcile';
import { writeFailureNote } from '../checkout/records';
import type { RepoSession } from '../checkout/session';
import { type CheckoutSetup, StoryCheckout } from '../checkout/storyCheckout';
import { withTemporaryChanges } from '../checkout/temporaryChanges';
import type { StoryToBuild, VerifiedStory } from '../checkout/verifiedStory';
import { asGenerated, readWork } from '../checkout/work';
import { undoRecords } from '../checkout/writeRecords';
import type { StoryRef } from '../protocol/values';
import type { Transcript } from '../store/transcript';
import type { Isolation } from './isolation';
import type { WorktreePool } from './worktrees/pool';
import type { PrdSync } from './worktrees/prdSync';
import type { Worktree } from './worktrees/prepare';
import { recoverWorktree } from './worktrees/recover';
import type { TargetBranch } from './worktrees/targetBranch';

/** Builds each story in a worktree. Results land one at a time, each on the branch's newest commit. */
export class InWorktrees implements Isolation {
  private readonly landings = new Queue();
  private turn?: { checkout: StoryCheckout; end: () => void };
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
      prdOf(this.paths, await this.prdSync.prdBytes(unmergedRef)),
    );
  }

  async withTemporaryCheckout<T>(
    purpose: string,
    work: (checkout: StoryCheckout) => Promise<T>,
    onUndone?: (paths: string[]) => void,
  ): Promise<T> {
    const worktree = await this.pool.take(await this.tip(), this.paths.prd);
    const setup = await this.prepareWorktree(worktree, { prd: this.paths.prd, story: purpose, key: '' });
    const result = await withTemporaryChanges(this.session.journal, worktree.name, setup, work, onUndone);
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

  takeTurn(checkout: StoryCheckout): Promise<void> {
    if (this.turn?.checkout === checkout) return Promise.resolve();
    return new Promise((begin) => {
      void this.landings.run(() => new Promise<void>((end) => begin(void (this.turn = { checkout, end }))));
    });
  }

  endTurn(checkout: StoryCheckout): void {
    if (this.turn?.checkout !== checkout) return;
    this.turn.end();
    this.turn = undefined;
  }

  async land(checkout: StoryCheckout, verified: VerifiedStory, log: Transcript): Promise<Landing> {
    const { candidate } = verified;
    const tip = await this.tip();
    if (tip !== candidate.parent) return this.rebase(checkout, candidate, tip);
    await this.target.betweenMoves((unmergedRef) =>
      this.prdSync.copyToWorktree(checkout.root, checkout.paths, unmergedRef),
    );
    checkout.managed.refresh();
    const landing = await land(
      this.session,
      checkout,
      verified,
      landingEvent(verified, this.ticksBeforeMerge),
      log,
    );
    if (landing.is !== 'landed') return landing;
    const { work } = landing.event;
    if (!(await this.target.advance(checkout, work)))
      return this.rebase(checkout, candidate, await this.tip());
    // The move may have sent the commit to a spare branch, which changes what the event says.
    return {
      ...landing,
      event: { ...landing.event, ...landingEvent(verified, this.ticksBeforeMerge), work },
    };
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
    await recoverWorktree(checkout);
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

  /** Moves the work onto a newer commit, where it has to be checked again. */
  private async rebase(checkout: StoryCheckout, candidate: Candidate, tip: string): Promise<Landing> {
    const { root } = checkout;
    undoRecords(checkout);
    const work = await commitWork(checkout, await candidate.tree());
    await checkout.hold('candidate', work.to);
    checkout.enter({ name: 'rebasing', work });
    await restore(root, checkout.snapshot.index, (await readWork(checkout)).changes);
    await resetWorktree(root, tip);
    await checkout.snapshotAgain();
    const worktree = this.worktrees.get(checkout);
    if (worktree && this.pool.needsSetUp(worktree)) {
      await asGenerated(checkout, () => this.pool.setUp(worktree, this.paths.prd));
      await checkout.snapshotAgain();
    }
    const marked: string[] = [];
    const conflicts = await applyRanges(root, checkout.snapshot, [work], [], marked);
    const ref = conflicts.length + marked.length > 0 && (await keepCommit(checkout, 'backup', work.to));
    await checkout.beginAgentTurn();
    if (!ref) return { is: 'stale', cause: 'parent' };
    const [reason, detail] =
      conflicts.length > 0
        ? [
            `${listed(conflicts)}, so the story is built again on top of it.`,
            `Your earlier work has been taken out of the tree. "git show ${ref}" shows it.`,
          ]
        : [
            `${listed(marked)}, so the conflict has to be resolved.`,
            `The story is built, and its work is merged onto the newest commit. Do not build it again. Settle each conflict between the markers <<<<<<< and >>>>>>> so that both the work that has landed and this story's still do what they should. Leave no marker, and run the checks. "git log -3 -p" shows what has landed, and "git show ${ref}" the story's work before the merge.`,
          ];
    return {
      is: 'failed',
      failure: {
        reason: `Work that was committed meanwhile also changed ${reason}`,
        detail,
        isConflict: true,
      },
    };
  }
}

import { resolve } from 'node:path';
import { headOf } from '../../git/history';
import { treeWith } from '../../git/snapshot';
import { ignoredAmong } from '../../git/status';
import type { Prd } from '../../prd/model';
import { readPrd } from '../../workspace/prdFile';
import { land, type Landing, type Verified } from '../checkout/land';
import { type ManagedPaths, recordPaths } from '../checkout/managedPaths';
import { reconcileIfPossible, absorbUserEdits } from '../checkout/reconcile';
import { writeFailureNote } from '../checkout/records';
import { StoryCheckout, type CheckoutSetup } from '../checkout/storyCheckout';
import { withTemporaryChanges } from '../checkout/temporaryChanges';
import type { StoryRef } from '../protocol/events';
import type { StoryRun, Run } from '../run/context';
import { notice } from '../store/journal';
import type { Transcript } from '../store/transcript';
import type { Isolation } from './isolation';

export const IN_PLACE_SLOT = 'checkout';

/** Builds each story in the person's own checkout, on the branch that it has checked out. */
export class InPlace implements Isolation {
  readonly awaitsMerge = false;
  private ignored?: string[];

  constructor(
    protected readonly run: Run,
    protected readonly paths: ManagedPaths,
    readonly branch: string | undefined,
    /** A story that an earlier run left in the tree. */
    private leftover?: StoryCheckout,
  ) {}

  tip(): Promise<string> {
    return headOf(this.run.checkout.root);
  }

  readPrd(): Promise<Prd> {
    return Promise.resolve(readPrd(resolve(this.run.checkout.root, this.paths.prd)));
  }

  async withTemporaryCheckout<T>(purpose: string, work: (checkout: StoryCheckout) => Promise<T>): Promise<T> {
    return withTemporaryChanges(
      this.run.journal,
      IN_PLACE_SLOT,
      await this.setupFor({ prd: this.paths.prd, story: purpose, key: '' }),
      work,
    );
  }

  async open(storyRun: StoryRun): Promise<StoryCheckout> {
    const { leftover } = this;
    this.leftover = undefined;
    if (leftover?.record.ref.key !== storyRun.ref.key)
      return StoryCheckout.open(this.run.journal, IN_PLACE_SLOT, await this.setupFor(storyRun.ref));
    Object.assign(leftover.record, {
      run: this.run.id,
      leftAs: undefined,
      paths: this.paths,
      isResting: true,
    });
    leftover.isResumed = true;
    return leftover;
  }

  land(storyRun: StoryRun, checkout: StoryCheckout, verified: Verified, log: Transcript): Promise<Landing> {
    return land(storyRun, checkout, verified, log);
  }

  noteFailure(storyRun: StoryRun, note: string): void {
    writeFailureNote(this.run.checkout.root, storyRun, note);
  }

  finish(checkout: StoryCheckout): Promise<void> {
    checkout.discard();
    return Promise.resolve();
  }

  release(checkout: StoryCheckout): void {
    this.ignored = checkout.snapshot.ignored;
  }

  /** The work stays in the tree, and the next run knows it by its tree. */
  async suspend(storyRun: StoryRun, checkout: StoryCheckout): Promise<void> {
    await reconcileIfPossible(checkout);
    await absorbUserEdits(checkout);
    const work = await checkout.work();
    this.run.journal.append({ type: 'storyInterrupted', ...storyRun.ref });
    if (work.length === 0) return checkout.discard();
    checkout.record.leftAs = await treeWith(checkout.root, checkout.snapshot, work);
    checkout.save();
    notice(this.run, `The unfinished work on ${storyRun.story.id} is still in your files.`);
  }

  protected async setupFor(ref: StoryRef): Promise<CheckoutSetup> {
    const { run, paths } = this;
    // A progress file that does not exist yet may be one that git will ignore.
    this.ignored ??= await ignoredAmong(run.checkout.root, recordPaths(paths));
    return { run: run.id, ref, checkout: run.checkout, isWorktree: false, paths, ignored: this.ignored };
  }
}

import { resolve } from 'node:path';
import { headOf } from '../../git/history';
import { treeWith } from '../../git/snapshot';
import { ignoredAmong } from '../../git/status';
import type { Prd } from '../../prd/model';
import { readPrd } from '../../workspace/prdFile';
import { land, type Landing, type Verified } from '../checkout/land';
import { type OwnPaths, recordPaths } from '../checkout/managedPaths';
import { collectIfPossible, leaveToPerson } from '../checkout/reconcile';
import { writeFailureNote } from '../checkout/records';
import { Bench, type BenchSetup } from '../checkout/storyCheckout';
import { borrow } from '../checkout/temporaryChanges';
import type { StoryRef } from '../protocol/events';
import type { Job, Run } from '../run/context';
import { notice } from '../store/journal';
import type { Transcript } from '../store/transcript';
import type { Site } from './isolation';

export const IN_PLACE_SLOT = 'checkout';

/** Builds each story in the person's own checkout, on the branch that it has checked out. */
export class InPlaceSite implements Site {
  readonly isDetached = false;
  private ignored?: string[];

  constructor(
    protected readonly run: Run,
    protected readonly paths: OwnPaths,
    readonly branch: string | undefined,
    /** A story that an earlier run left in the tree. */
    private leftover?: Bench,
  ) {}

  tip(): Promise<string> {
    return headOf(this.run.checkout.root);
  }

  readPrd(): Promise<Prd> {
    return Promise.resolve(readPrd(resolve(this.run.checkout.root, this.paths.prd)));
  }

  async borrow<T>(purpose: string, work: (bench: Bench) => Promise<T>): Promise<T> {
    return borrow(
      this.run.journal,
      IN_PLACE_SLOT,
      await this.setupFor({ prd: this.paths.prd, story: purpose, key: '' }),
      work,
    );
  }

  async open(job: Job): Promise<Bench> {
    const { leftover } = this;
    this.leftover = undefined;
    if (leftover?.record.ref.key !== job.ref.key)
      return Bench.open(this.run.journal, IN_PLACE_SLOT, await this.setupFor(job.ref));
    Object.assign(leftover.record, {
      run: this.run.id,
      leftAs: undefined,
      paths: this.paths,
      isResting: true,
    });
    leftover.isResumed = true;
    return leftover;
  }

  land(job: Job, bench: Bench, verified: Verified, log: Transcript): Promise<Landing> {
    return land(job, bench, verified, log);
  }

  noteFailure(job: Job, note: string): void {
    writeFailureNote(this.run.checkout.root, job, note);
  }

  settle(bench: Bench): Promise<void> {
    bench.discard();
    return Promise.resolve();
  }

  release(bench: Bench): void {
    this.ignored = bench.snapshot.ignored;
  }

  /** The work stays in the tree, and the next run knows it by its tree. */
  async suspend(job: Job, bench: Bench): Promise<void> {
    await collectIfPossible(bench);
    await leaveToPerson(bench);
    const work = await bench.work();
    this.run.journal.append({ type: 'storyInterrupted', ...job.ref });
    if (work.length === 0) return bench.discard();
    bench.record.leftAs = await treeWith(bench.root, bench.snapshot, work);
    bench.save();
    notice(this.run, `The unfinished work on ${job.story.id} is still in your files.`);
  }

  protected async setupFor(ref: StoryRef): Promise<BenchSetup> {
    const { run, paths } = this;
    // A progress file that does not exist yet may be one that git will ignore.
    this.ignored ??= await ignoredAmong(run.checkout.root, recordPaths(paths));
    return { run: run.id, ref, checkout: run.checkout, isWorktree: false, paths, ignored: this.ignored };
  }
}

import { Queue } from '../../base/queue';
import { applyRanges } from '../../git/apply';
import { restore } from '../../git/snapshot';
import { resetWorktree } from '../../git/worktrees';
import type { Prd } from '../../prd/model';
import { prdFrom } from '../../workspace/prdFile';
import { land, type Landing, type Verified } from '../checkout/land';
import type { OwnPaths } from '../checkout/managedPaths';
import { collect, collectIfPossible } from '../checkout/reconcile';
import { writeFailureNote } from '../checkout/records';
import { Bench, type BenchSetup } from '../checkout/storyCheckout';
import { borrow } from '../checkout/temporaryChanges';
import type { Failure, StoryRef } from '../protocol/events';
import type { Job, Run } from '../run/context';
import type { Transcript } from '../store/transcript';
import type { Site } from './isolation';
import type { Worktree, WorktreePool } from './worktrees/pool';
import type { PrdHome } from './worktrees/prdSync';
import { keepInterrupted } from './worktrees/recover';
import type { TargetBranch } from './worktrees/targetBranch';

/** Builds each story in a worktree. Results land one at a time, each on the branch's newest commit. */
export class WorktreeSite implements Site {
  private readonly landings = new Queue();
  private readonly worktrees = new Map<Bench, Worktree>();

  constructor(
    private readonly run: Run,
    private readonly paths: OwnPaths,
    private readonly pool: WorktreePool,
    private readonly home: PrdHome,
    private readonly target: TargetBranch,
  ) {}

  get branch(): string {
    return this.target.name;
  }

  get isDetached(): boolean {
    return this.target.isAway;
  }

  get ticksAtHome(): true | undefined {
    return (this.isDetached && !this.home.committedPaths.includes(this.paths.prd)) || undefined;
  }

  tip(): Promise<string> {
    return this.target.tip();
  }

  readPrd(): Promise<Prd> {
    return this.target.atRest(async (awayOn) => prdFrom(this.paths.prd, await this.home.prdBytes(awayOn)));
  }

  async borrow<T>(purpose: string, work: (bench: Bench) => Promise<T>): Promise<T> {
    const worktree = await this.pool.take(await this.tip(), this.paths.prd);
    const setup = await this.furnish(worktree, { prd: this.paths.prd, story: purpose, key: '' });
    const result = await borrow(this.run.journal, worktree.name, setup, work);
    this.pool.giveBack(worktree);
    return result;
  }

  async open(job: Job): Promise<Bench> {
    const worktree = await this.pool.take(await this.tip(), this.paths.prd);
    const bench = await Bench.open(this.run.journal, worktree.name, await this.furnish(worktree, job.ref));
    bench.record.home = this.home.paths;
    // Git keeps an agent off a branch that the person has checked out.
    if (this.isDetached) bench.record.target = this.branch;
    this.worktrees.set(bench, worktree);
    return bench;
  }

  land(job: Job, bench: Bench, verified: Verified, log: Transcript): Promise<Landing> {
    return this.landings.run(async () => {
      for (;;) {
        this.run.control.signal.throwIfAborted();
        const tip = await this.tip();
        const failure =
          tip === bench.snapshot.head ? undefined : await this.carryOver(job, bench, tip, verified, log);
        if (failure) return { failure };
        await this.target.atRest((awayOn) => this.home.seed(bench.root, bench.paths, awayOn));
        bench.checkpoint();
        const landing = await land(job, bench, verified, log);
        if ('failure' in landing || (await this.target.advance(bench, landing.work))) return landing;
      }
    });
  }

  noteFailure(job: Job, note: string): void {
    // A run on a branch of its own leaves the person's files alone.
    if (!this.isDetached) writeFailureNote(this.run.checkout.root, job, note);
  }

  settle(bench: Bench): Promise<void> {
    bench.discard();
    return Promise.resolve();
  }

  release(bench: Bench): void {
    const worktree = this.worktrees.get(bench);
    this.worktrees.delete(bench);
    if (worktree) this.pool.giveBack(worktree);
  }

  async suspend(_: Job, bench: Bench): Promise<void> {
    // It tells of a PRD that the agent changed.
    if (!bench.record.landing && !bench.record.inTransit) await collectIfPossible(bench);
    await keepInterrupted(bench);
  }

  private async furnish({ checkout }: Worktree, ref: StoryRef): Promise<BenchSetup> {
    const paths = this.home.pathsIn(checkout.root, this.paths);
    await this.target.atRest((awayOn) => this.home.seed(checkout.root, paths, awayOn));
    return { run: this.run.id, ref, checkout, isWorktree: true, paths, ignored: this.home.paths.ignored };
  }

  /** Moves the work onto a newer commit and checks it again there. Updates `verified`, or says why not. */
  private async carryOver(
    job: Job,
    bench: Bench,
    tip: string,
    verified: Verified,
    log: Transcript,
  ): Promise<Failure | undefined> {
    const { root, record } = bench;
    log.line(`${this.branch} has moved on. Checking the work on top of it`);
    const changes = await bench.work();
    const work = await bench.commitLoosely(verified.changes);
    Object.assign(record, { inTransit: work, landing: undefined });
    bench.save();
    await restore(root, bench.snapshot, changes);
    await resetWorktree(root, tip);
    const worktree = this.worktrees.get(bench);
    if (worktree) await this.pool.setUp(worktree, this.paths.prd);
    await bench.snapshotAgain();
    const conflicts = await applyRanges(root, bench.snapshot, [work]);
    const ref = conflicts.length > 0 && (await bench.keepCommit('backup', work.to));
    record.inTransit = undefined;
    bench.checkpoint();
    if (ref) {
      const detail = `Your earlier work has been taken out of the tree. "git show ${ref}" shows it.`;
      return {
        reason: `Work that landed meanwhile also changed ${conflicts.join(', ')}, so the story is built again on top of it.`,
        detail,
        isConflict: true,
      };
    }
    if (verified.changes.length === 0) return undefined;
    const { results, failure } = await job.stream.checks.run(this.run, bench, log, job);
    verified.checks = results;
    verified.changes = (await collect(bench)).changes;
    return failure && { ...failure, reason: `With the work that landed meanwhile: ${failure.reason}` };
  }
}

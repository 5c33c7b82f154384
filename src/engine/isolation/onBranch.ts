import { safeName } from '../../base/text';
import { enterBranch, freeBranch, leaveBranch } from '../../git/branches';
import type { Bench } from '../checkout/storyCheckout';
import type { Job } from '../run/context';
import { InPlaceSite } from './inPlace';

/** Builds each story in the person's checkout, on a branch of its own that is merged back when it ends. */
export class BranchSite extends InPlaceSite {
  override async open(job: Job): Promise<Bench> {
    const bench = await super.open(job);
    if (!this.branch) return bench;
    const side = await freeBranch(bench.root, `ralph/${safeName(job.story.id)}`);
    bench.record.target = this.branch;
    bench.snapshot.branch = side;
    bench.checkpoint();
    await enterBranch(bench.root, side);
    return bench;
  }

  override async settle(bench: Bench): Promise<void> {
    await leaveStoryBranch(bench);
    await super.settle(bench);
  }

  override async suspend(job: Job, bench: Bench): Promise<void> {
    await super.suspend(job, bench);
    await leaveStoryBranch(bench);
    if (bench.record.leftAs) bench.save();
  }
}

/** Only verified work has been committed on the story's branch, so merging it back is always right. */
export async function leaveStoryBranch({ root, record, snapshot }: Bench): Promise<void> {
  if (!record.target || !snapshot.branch || !(await leaveBranch(root, snapshot.branch, record.target)))
    return;
  snapshot.branch = record.target;
  record.target = undefined;
}

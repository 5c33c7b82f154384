import { safeName } from '../../base/text';
import { enterBranch, freeBranch, leaveBranch } from '../../git/branches';
import type { StoryCheckout } from '../checkout/storyCheckout';
import type { StoryRef } from '../protocol/values';
import { InPlace } from './inPlace';

/** Builds each story in the user's checkout, on a branch of its own that is merged back when it ends. */
export class OnBranch extends InPlace {
  override async open(ref: StoryRef): Promise<StoryCheckout> {
    const checkout = await super.open(ref);
    if (!this.branch) return checkout;
    const side = await freeBranch(checkout.root, `ralph/${safeName(ref.story)}`);
    checkout.record.target = this.branch;
    checkout.snapshot.branch = side;
    checkout.save();
    await enterBranch(checkout.root, side);
    return checkout;
  }

  override async finish(checkout: StoryCheckout): Promise<void> {
    await leaveStoryBranch(checkout);
    await super.finish(checkout);
  }

  override async suspend(checkout: StoryCheckout): Promise<void> {
    await super.suspend(checkout);
    await leaveStoryBranch(checkout);
    if (checkout.phase.name === 'suspended') checkout.save();
  }
}

/** Only verified work has been committed on the story's branch, so merging it back is always right. */
export async function leaveStoryBranch({ root, record, snapshot }: StoryCheckout): Promise<void> {
  if (!record.target || !snapshot.branch || !(await leaveBranch(root, snapshot.branch, record.target)))
    return;
  snapshot.branch = record.target;
  record.target = undefined;
}

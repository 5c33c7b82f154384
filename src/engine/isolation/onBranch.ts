import { safeName } from '../../base/text';
import { enterBranch, freeBranch, leaveBranch } from '../../git/branches';
import type { StoryCheckout } from '../checkout/storyCheckout';
import { RunEnd } from '../protocol/outcome';
import type { StoryRef } from '../protocol/values';
import { notice } from '../store/journal';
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
    const hasDiverged = await leaveStoryBranch(checkout);
    await super.finish(checkout);
    if (hasDiverged)
      throw new RunEnd(
        'unfinished',
        `Ralph can commit no further story to ${this.branch ?? ''} until you have merged that branch.`,
      );
  }

  override async suspend(checkout: StoryCheckout): Promise<void> {
    await super.suspend(checkout);
    await leaveStoryBranch(checkout);
    if (checkout.phase.name === 'suspended') checkout.save();
  }
}

/** Only verified work has been committed on the story's branch, so it is merged back. Says whether the two have diverged. */
export async function leaveStoryBranch(checkout: StoryCheckout): Promise<boolean> {
  const { root, record, snapshot } = checkout;
  const [side, target] = [snapshot.branch, record.target];
  if (!side || !target) return false;
  const result = await leaveBranch(root, side, target);
  if (result === 'left') snapshot.branch = target;
  if (result !== 'elsewhere') record.target = undefined;
  if (result === 'diverged')
    notice(
      checkout,
      `${side} and ${target} have diverged, so your checkout stays on ${side}. Merge it into ${target} yourself.`,
    );
  return result === 'diverged';
}

import { resolve } from 'node:path';
import { headOf } from '../../git/history';
import { ignoredAmong } from '../../git/status';
import type { Prd } from '../../prd/model';
import { readPrd } from '../../workspace/prdFile';
import { land, type Landing, landingEvent } from '../checkout/land';
import { type ManagedPaths, recordPaths } from '../checkout/managedPaths';
import { absorbUserEdits, reconcileIfPossible } from '../checkout/reconcile';
import { writeFailureNote } from '../checkout/records';
import type { RepoSession } from '../checkout/session';
import { type CheckoutSetup, StoryCheckout } from '../checkout/storyCheckout';
import { withTemporaryChanges } from '../checkout/temporaryChanges';
import type { StoryToBuild, VerifiedStory } from '../checkout/verifiedStory';
import type { StoryRef } from '../protocol/values';
import { notice } from '../store/journal';
import type { Transcript } from '../store/transcript';
import type { Isolation } from './isolation';

export const IN_PLACE_SLOT = 'checkout';

/** Builds each story in the user's own checkout, on the branch that it has checked out. */
export class InPlace implements Isolation {
  readonly awaitsMerge = false;
  private ignored?: string[];

  constructor(
    private readonly session: RepoSession,
    private readonly paths: ManagedPaths,
    readonly branch: string | undefined,
    /** A story that an earlier run left in the files. */
    private leftover?: StoryCheckout,
  ) {}

  tip(): Promise<string> {
    return headOf(this.session.checkout.root);
  }

  readPrd(): Promise<Prd> {
    return Promise.resolve(readPrd(resolve(this.session.checkout.root, this.paths.prd)));
  }

  async withTemporaryCheckout<T>(purpose: string, work: (checkout: StoryCheckout) => Promise<T>): Promise<T> {
    const setup = await this.setupFor({ prd: this.paths.prd, story: purpose, key: '' });
    return withTemporaryChanges(this.session.journal, IN_PLACE_SLOT, setup, work);
  }

  async open(ref: StoryRef): Promise<StoryCheckout> {
    const { leftover, session } = this;
    this.leftover = undefined;
    if (!leftover?.isAbout(ref))
      return StoryCheckout.open(session.journal, IN_PLACE_SLOT, await this.setupFor(ref));
    leftover.resume(session.id, this.paths);
    return leftover;
  }

  land(checkout: StoryCheckout, verified: VerifiedStory, log: Transcript): Promise<Landing> {
    return land(this.session, checkout, verified, landingEvent(verified), log);
  }

  noteFailure(story: StoryToBuild, note: string): void {
    writeFailureNote(this.session.checkout.root, story, note);
  }

  finish(checkout: StoryCheckout): Promise<void> {
    checkout.discard();
    return Promise.resolve();
  }

  release(checkout: StoryCheckout): void {
    this.ignored = checkout.snapshot.ignored;
  }

  async suspend(checkout: StoryCheckout): Promise<void> {
    const { ref } = checkout.record;
    await reconcileIfPossible(checkout);
    await absorbUserEdits(checkout);
    const work = await checkout.work();
    checkout.journal.append({ type: 'storyInterrupted', ...ref });
    if (work.length === 0) return checkout.discard();
    await checkout.suspend(work);
    notice(checkout, `The unfinished work on ${ref.story} is still in your files.`);
  }

  private async setupFor(ref: StoryRef): Promise<CheckoutSetup> {
    const { session, paths } = this;
    // A progress file that does not exist yet may be one that git will ignore.
    this.ignored ??= await ignoredAmong(session.checkout.root, recordPaths(paths));
    return {
      run: session.id,
      ref,
      checkout: session.checkout,
      isWorktree: false,
      paths,
      ignored: this.ignored,
    };
  }
}

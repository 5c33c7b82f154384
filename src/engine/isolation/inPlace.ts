import { resolve } from 'node:path';
import { headOf } from '../../git/history';
import { treeWith } from '../../git/snapshot';
import { ignoredAmong } from '../../git/status';
import type { Prd } from '../../prd/model';
import { readPrd } from '../../workspace/prdFile';
import { type CleanLanding, isStillClean } from '../checkout/cleanLanding';
import { keepOriginals, undoTemporary } from '../checkout/keep';
import { land, type Landing, landingEvent } from '../checkout/land';
import { finishCommit } from '../checkout/landedCommit';
import { type ManagedPaths, recordPaths } from '../checkout/managedPaths';
import { reconcileIfPossible } from '../checkout/reconcile';
import { writeFailureNote } from '../checkout/records';
import type { RepoSession } from '../checkout/session';
import { type CheckoutSetup, StoryCheckout } from '../checkout/storyCheckout';
import { withTemporaryChanges } from '../checkout/temporaryChanges';
import { endTrial } from '../checkout/trial';
import type { StoryToBuild, VerifiedStory } from '../checkout/verifiedStory';
import { readWork } from '../checkout/work';
import type { StoryRef } from '../protocol/values';
import { notice } from '../store/journal';
import { IN_PLACE_SLOT } from '../store/slots';
import type { Transcript } from '../store/transcript';
import type { Isolation } from './isolation';

/** Builds each story in the user's own checkout, on the branch that it has checked out. */
export class InPlace implements Isolation {
  readonly awaitsMerge = false;
  private ignored?: string[];
  private landing?: CleanLanding;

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
    return Promise.resolve(readPrd(resolve(this.session.checkout.root, this.paths.prd), this.paths.choices));
  }

  async withTemporaryCheckout<T>(
    purpose: string,
    work: (checkout: StoryCheckout) => Promise<T>,
    onUndone?: (paths: string[]) => void,
  ): Promise<T> {
    const setup = await this.setupFor({ prd: this.paths.prd, story: purpose, key: '' });
    return withTemporaryChanges(this.session.journal, IN_PLACE_SLOT, setup, work, onUndone);
  }

  async open(ref: StoryRef): Promise<StoryCheckout> {
    const { leftover, landing, session } = this;
    this.leftover = this.landing = undefined;
    const clean = landing && isStillClean(session, landing) ? landing : undefined;
    if (!leftover?.isAbout(ref))
      return StoryCheckout.open(session.journal, IN_PLACE_SLOT, { ...(await this.setupFor(ref)), clean });
    leftover.resume(session.id, this.paths);
    return leftover;
  }

  takeTurn(): Promise<void> {
    return Promise.resolve();
  }

  endTurn(): void {
    // Stories in place come one after another.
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
    this.landing = checkout.cleanLanding;
  }

  async suspend(checkout: StoryCheckout): Promise<void> {
    const { ref, isTemporary } = checkout.record;
    if (await finishCommit(checkout)) return;
    endTrial(checkout);
    await reconcileIfPossible(checkout);
    const { changes, leftOut } = await readWork(checkout);
    checkout.journal.append({ type: 'storyInterrupted', ...ref });
    if (isTemporary) await undoTemporary(checkout, { changes, leftOut });
    if (isTemporary === true || changes.length + leftOut.length === 0) return checkout.discard();
    checkout.enter({ name: 'suspended', tree: await treeWith(checkout.root, checkout.snapshot, changes) });
    notice(checkout, `The unfinished work on ${ref.story} is still in your files.`);
    keepOriginals(checkout, leftOut);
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

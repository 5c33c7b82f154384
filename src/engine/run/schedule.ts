/** Which story comes next, and what it means when none does. */
import { count, listed } from '../../base/text';
import { asOneStory, batchFrom } from '../../prd/batch';
import { storyFinder } from '../../prd/ids';
import { countTicked, isPending, type Prd, type Story } from '../../prd/model';
import { isSequence, readyStories, stageTest } from '../../prd/order';
import type { Settings } from '../../workspace/settings';
import { openState, unapprovedText, withLastBatch } from '../present/stories';
import type { RunEnding } from '../protocol/outcome';
import { proofOf, provenText } from '../protocol/proof';
import type { JournalState, JournalView } from '../protocol/state';
import { awaitsLanding, awaitsLook, type StoryRecord } from '../protocol/storyRecord';
import type { StoryRef } from '../protocol/values';

const FAILURES_IN_A_ROW = 2;

export interface ScheduleOptions {
  journal: Pick<JournalView, 'state'>;
  runId: string;
  /** The PRD's path in the journal. */
  name: string;
  /** The one story that the run was started for. */
  story?: string;
  /** Leaves the stories that the user queues to a later run. */
  ignoresQueue?: boolean;
  onFailure?: Settings['onFailure'];
  batch?: Settings['batch'];
}

export class Schedule {
  private failuresInARow = 0;
  /** Why no further story starts, by the key of the story that caused it. */
  private readonly halts = new Map<string, string>();
  /** The keys of the stories that the user has queued, settled ones included. */
  private readonly added = new Set<string>();
  private counted?: { stories: number; added: number };

  constructor(private readonly options: ScheduleOptions) {}

  refOf(prd: Prd, story: Story): StoryRef {
    return this.state.refOf(this.options.name, prd, story);
  }

  /** The stories that this run was asked for and that are not done. */
  remaining(prd: Prd): Story[] {
    const { story: name } = this.options;
    for (const story of this.queued(prd)) this.added.add(this.refOf(prd, story).key);
    const named = name === undefined ? undefined : storyFinder(prd.stories)(name);
    const isAdded = (story: Story): boolean =>
      this.added.size > 0 && this.added.has(this.refOf(prd, story).key);
    return prd.stories.filter((story) =>
      story === named
        ? this.isUnfinished(prd, story)
        : (name === undefined || isAdded(story)) && this.isOpen(prd, story),
    );
  }

  /** No story is left but skipped ones, whatever this run was asked for. */
  isFinished(prd: Prd): boolean {
    return !prd.stories.some((story) => this.isOpen(prd, story));
  }

  /** How many more stories the budget has to allow for. Those that agents add do not count, or a run might never end. */
  countNewStories(prd: Prd, addedByAgents = 0): number {
    const remaining = this.remaining(prd);
    const before = this.counted;
    const now = {
      stories: Math.max(prd.stories.length - addedByAgents, before?.stories ?? 0),
      added: this.added.size,
    };
    this.counted = now;
    return before ? now.stories - before.stories + now.added - before.added : remaining.length;
  }

  /** A story whose work the user has approved. `active` holds the keys of the stories that are under way. */
  nextToLand(prd: Prd, active: { has(key: string): boolean }): Story | undefined {
    const approved = this.remaining(prd).find(
      (story) => awaitsLanding(this.recordOf(prd, story)) && !active.has(this.refOf(prd, story).key),
    );
    return approved && withLastBatch(this.state, this.options.name, prd, approved);
  }

  nextToBuild(prd: Prd, active: { has(key: string): boolean }): Story | undefined {
    const { story: name, onFailure, batch } = this.options;

    const isIdle = (story: Story): boolean => !active.has(this.refOf(prd, story).key);
    const isFree = (story: Story): boolean => isIdle(story) && this.mayStart(prd, story);
    const isUnseen = (story: Story): boolean => awaitsLook(this.recordOf(prd, story));
    const ready = readyStories(prd, isUnseen);
    const named = name === undefined ? undefined : storyFinder(prd.stories)(name);
    // The user may ask for a story out of its turn.
    const asked =
      this.queued(prd).find(
        (story) => (ready.includes(story) || this.isRefining(prd, story)) && isIdle(story),
      ) ??
      (named && this.isUnfinished(prd, named) && isIdle(named) && this.mayStart(prd, named, true)
        ? named
        : undefined) ??
      (name === undefined
        ? prd.stories.find((story) => story.done && this.isOpen(prd, story) && isFree(story))
        : undefined);
    if (asked?.done) return withLastBatch(this.state, this.options.name, prd, asked);
    if (asked) return asOneStory(batchFrom(prd, asked, false, isFree));
    if (name !== undefined) return undefined;

    const holdsOrder = (story: Story): boolean =>
      story.stage !== undefined &&
      !story.done &&
      !isUnseen(story) &&
      this.isOpen(prd, story) &&
      !(onFailure === 'continue' && this.hasFailedNow(prd, story));
    const isItsTurn = stageTest(prd.stories.filter(holdsOrder));
    for (const story of ready) {
      const stories =
        isItsTurn([story]) && isFree(story) && batchFrom(prd, story, batch === 'section', isFree);
      if (stories && isItsTurn(stories)) return asOneStory(stories);
    }
    return undefined;
  }

  private mayStart(prd: Prd, story: Story, isNamed = false): boolean {
    const record = this.recordOf(prd, story);
    if (record?.state === 'approved') return !awaitsLanding(record);
    if (this.halts.size > 0) return false;
    // A new run tries failed stories again, and naming a story overrides whatever it was waiting for.
    if (record?.state === 'failed') return !this.hasFailedNow(prd, story);
    const isParked = record?.state === 'skipped' || openState(story, record) === 'needs-review';
    return !isParked || (isNamed && record?.run !== this.options.runId);
  }

  private hasFailedNow(prd: Prd, story: Story): boolean {
    const record = this.recordOf(prd, story);
    return record?.state === 'failed' && record.run === this.options.runId;
  }

  noteEnd(prd: Prd, ref: StoryRef): void {
    const { state, awaits, refinement } = this.state.recordOf(ref) ?? {};
    // Later stories build on the story, which stays done.
    if (refinement !== undefined) return;
    if (state === 'done') this.failuresInARow = 0;
    if (state === 'failed') this.failuresInARow++;
    const isUnbuilt = state === 'failed' || (state === 'needs-review' && awaits === 'work');
    const policy = this.options.onFailure ?? (isSequence(prd) ? 'stop' : 'continue');
    if (isUnbuilt && policy === 'stop')
      this.halts.set(ref.key, 'The later stories build on it, so the run ended.');
    else if (this.failuresInARow >= FAILURES_IN_A_ROW)
      this.halts.set(ref.key, 'Two stories failed in a row, so the run ended.');
    // The user has approved or retried the story that halted the run, and it has come through.
    else this.halts.delete(ref.key);
  }

  ending(prd: Prd): RunEnding {
    const remaining = this.remaining(prd);
    const nameOf = ({ id, done }: Story): string => (done ? `${id}'s refinement` : id);
    const failed = remaining.filter((story) => this.hasFailedNow(prd, story)).map(nameOf);
    const needsReview = remaining
      .filter((story) => openState(story, this.recordOf(prd, story)) === 'needs-review')
      .map(nameOf);
    const optional = prd.stories.filter(({ isOptional, skipped }) => isOptional && skipped).length;
    const waiting = remaining.length - failed.length - needsReview.length;
    const [halt] = this.halts.values();
    const levels = prd.stories.flatMap((story) => (story.done && proofOf(this.recordOf(prd, story))) || []);
    const proven = levels.filter((level) => level === 'proven').length;
    const refined = prd.stories.filter((story) => {
      const attempt = this.recordOf(prd, story)?.builds.at(-1)?.attempt;
      return attempt?.isRefinement && attempt.run === this.options.runId;
    });
    const parts = [
      refined.length > 0 && `Refined ${listed(refined.map(({ id }) => id))}.`,
      `${countTicked(prd)} of ${count(prd.stories.length, 'story', 'stories')} done.`,

      optional > 0 && `${count(optional, 'is', 'are')} optional.`,
      failed.length > 0 && `${failed.join(', ')} failed.`,
      ...remaining.map(
        (story) =>
          this.hasFailedNow(prd, story) &&
          unapprovedText({ record: this.recordOf(prd, story), state: 'failed', isLost: false }).replace(
            /^Its/,
            `${story.id}'s`,
          ),
      ),
      needsReview.length > 0 &&
        `${needsReview.join(', ')} ${needsReview.length > 1 ? 'need' : 'needs'} your review.`,
      waiting > 0 &&
        (halt ?? `${count(waiting, 'story waits', 'stories wait')} for a story that is not done.`),
      levels.length > 0 && provenText(proven),
    ];
    return {
      outcome: failed.length > 0 ? 'failed' : remaining.length > 0 ? 'unfinished' : 'complete',
      message: parts.filter(Boolean).join(' '),
      isAllDone: remaining.length === 0 && countTicked(prd) + optional === prd.stories.length,
    };
  }

  private get state(): JournalState {
    return this.options.journal.state;
  }

  /** In the order in which the user asked for them. */
  private queued(prd: Prd): Story[] {
    if (this.options.ignoresQueue) return [];
    const keys = [...this.state.queue.keys()].flatMap(({ ref }) =>
      ref.prd === this.options.name ? ref.key : [],
    );
    return keys.flatMap((key) => prd.stories.find((story) => this.refOf(prd, story).key === key) ?? []);
  }

  /** A refinement that has failed or needs review waits for the user. */
  private isOpen(prd: Prd, story: Story): boolean {
    if (!story.done) return isPending(story) && this.recordOf(prd, story)?.state !== 'skipped';
    if (!this.isRefining(prd, story)) return false;
    const { state, run } = this.recordOf(prd, story) ?? {};
    return run === this.options.runId || (state !== 'failed' && state !== 'needs-review');
  }

  private isUnfinished(prd: Prd, story: Story): boolean {
    return !story.done || this.isRefining(prd, story);
  }

  private isRefining(prd: Prd, story: Story): boolean {
    return story.done && this.recordOf(prd, story)?.refinement !== undefined;
  }

  private recordOf(prd: Prd, story: Story): StoryRecord | undefined {
    return this.state.recordOf(this.refOf(prd, story));
  }
}

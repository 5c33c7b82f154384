/** Which story comes next, and what it means when none does. */
import { count } from '../../base/text';
import { storyFinder } from '../../prd/ids';
import { countTicked, isPending, type Prd, type Story } from '../../prd/model';
import { isSequence, readyStories } from '../../prd/order';
import type { Settings } from '../../workspace/settings';
import type { RunEnding } from '../protocol/outcome';
import { proofOf } from '../protocol/proof';
import type { JournalState, JournalView } from '../protocol/state';
import { awaitsLanding, type StoryRecord } from '../protocol/storyRecord';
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
  /** A story whose work is in the files already, and so has to go first. */
  isResumed?: (ref: StoryRef) => boolean;
}

export class Schedule {
  private failuresInARow = 0;
  /** Why no further story starts, by the key of the story that caused it. */
  private readonly halts = new Map<string, string>();
  /** The keys of the stories that the user has queued, settled ones included. */
  private readonly added = new Set<string>();
  private counted?: { stories: number; userActions: number; added: number };
  private isResumed: ScheduleOptions['isResumed'];

  constructor(private readonly options: ScheduleOptions) {
    this.isResumed = options.isResumed;
  }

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
      story === named ? !story.done : (name === undefined || isAdded(story)) && this.isOpen(prd, story),
    );
  }

  /** No story is left but skipped ones, whatever this run was asked for. */
  isFinished(prd: Prd): boolean {
    return !prd.stories.some((story) => this.isOpen(prd, story));
  }

  /** How many more stories the budget has to allow for. Stories that appear later count only if the user has been active. */
  countNewStories(prd: Prd): number {
    const remaining = this.remaining(prd);
    const before = this.counted;
    const now = {
      stories: prd.stories.length,
      userActions: this.state.run?.userActions ?? 0,
      added: this.added.size,
    };
    this.counted = now;
    if (!before) return remaining.length;
    const written = now.userActions > before.userActions ? Math.max(0, now.stories - before.stories) : 0;
    return written + now.added - before.added;
  }

  /** A story whose work the user has approved. `active` holds the keys of the stories that are under way. */
  nextToLand(prd: Prd, active: { has(key: string): boolean }): Story | undefined {
    // Work that an earlier run left in the files would be in the way of any other.
    const resumed = this.resumed(prd);
    return (resumed ? [resumed] : this.remaining(prd)).find(
      (story) => awaitsLanding(this.recordOf(prd, story)) && !active.has(this.refOf(prd, story).key),
    );
  }

  nextToBuild(prd: Prd, active: { has(key: string): boolean }): Story | undefined {
    const { story: name, runId } = this.options;
    const isFree = (story: Story): boolean => !active.has(this.refOf(prd, story).key);
    const ready = readyStories(prd);
    const first =
      this.resumed(prd) ?? this.queued(prd).find((story) => ready.includes(story) && isFree(story));
    if (first) return first;
    const named = name === undefined ? undefined : storyFinder(prd.stories)(name);
    return (name === undefined ? ready : named && !named.done ? [named] : []).find((story) => {
      const record = this.recordOf(prd, story);
      if (!isFree(story)) return false;
      if (record?.state === 'approved') return !awaitsLanding(record);
      if (this.halts.size > 0) return false;
      // A new run tries failed stories again, and naming a story overrides whatever it was waiting for.
      const isFromThisRun = record?.run === runId;
      if (record?.state === 'failed') return !isFromThisRun;
      const isParked = record?.state === 'skipped' || record?.state === 'needs-review';
      return !isParked || (story === named && !isFromThisRun);
    });
  }

  noteEnd(prd: Prd, ref: StoryRef): void {
    this.isResumed = undefined;
    const { state, awaits } = this.state.recordOf(ref) ?? {};
    if (state === 'done') this.failuresInARow = 0;
    if (state === 'failed') this.failuresInARow++;
    const isUnbuilt = state === 'failed' || (state === 'needs-review' && awaits === 'work');
    const policy = this.options.onFailure ?? (isSequence(prd) ? 'stop' : 'continue');
    if (isUnbuilt && policy === 'stop')
      this.halts.set(ref.key, 'The later stories build on it, so the run ended there.');
    else if (this.failuresInARow >= FAILURES_IN_A_ROW)
      this.halts.set(ref.key, 'Two stories failed in a row, so the run ended there.');
    // The user has approved or retried the story that halted the run, and it has come through.
    else this.halts.delete(ref.key);
  }

  ending(prd: Prd): RunEnding {
    const remaining = this.remaining(prd);
    const idsWhere = (holds: (record: StoryRecord | undefined) => boolean): string[] =>
      remaining.filter((story) => holds(this.recordOf(prd, story))).map(({ id }) => id);
    const failed = idsWhere((record) => record?.state === 'failed' && record.run === this.options.runId);
    const needsReview = idsWhere((record) => record?.state === 'needs-review');
    const waiting = remaining.length - failed.length - needsReview.length;
    const [halt] = this.halts.values();
    const levels = prd.stories.flatMap((story) => (story.done && proofOf(this.recordOf(prd, story))) || []);
    const proven = levels.filter((level) => level === 'proven').length;
    const parts = [
      `${countTicked(prd)} of ${count(prd.stories.length, 'story', 'stories')} done.`,

      failed.length > 0 && `${failed.join(', ')} failed.`,
      needsReview.length > 0 &&
        `${needsReview.join(', ')} ${needsReview.length > 1 ? 'need' : 'needs'} your review.`,
      waiting > 0 &&
        (halt ?? `${count(waiting, 'story waits', 'stories wait')} for a story that is not done.`),
      levels.length > 0 &&
        `${proven > 0 ? count(proven, 'story is', 'stories are') : 'No story is'} proven by a test.`,
    ];
    return {
      outcome: failed.length > 0 ? 'failed' : remaining.length > 0 ? 'unfinished' : 'complete',
      message: parts.filter(Boolean).join(' '),
      isAllDone: prd.stories.every(({ done }) => done),
    };
  }

  private get state(): JournalState {
    return this.options.journal.state;
  }

  private resumed(prd: Prd): Story | undefined {
    const { isResumed } = this;
    return isResumed && prd.stories.find((story) => !story.done && isResumed(this.refOf(prd, story)));
  }

  /** In the order in which the user asked for them. */
  private queued(prd: Prd): Story[] {
    if (this.options.ignoresQueue) return [];
    const keys = [...this.state.queue.keys()].flatMap(({ ref }) =>
      ref.prd === this.options.name ? ref.key : [],
    );
    return keys.flatMap((key) => prd.stories.find((story) => this.refOf(prd, story).key === key) ?? []);
  }

  private isOpen(prd: Prd, story: Story): boolean {
    return isPending(story) && this.recordOf(prd, story)?.state !== 'skipped';
  }

  private recordOf(prd: Prd, story: Story): StoryRecord | undefined {
    return this.state.recordOf(this.refOf(prd, story));
  }
}

/** Which story comes next, and what it means when none does. */
import { count } from '../../base/text';
import { storyFinder } from '../../prd/ids';
import { countTicked, isPending, type Prd, type Story } from '../../prd/model';
import { isSequence, readyStories } from '../../prd/order';
import type { RunEnding } from '../protocol/outcome';
import { storyRef } from '../protocol/state';
import type { StoryRecord } from '../protocol/storyRecord';
import type { PrdRun } from './context';

const FAILURES_IN_A_ROW = 2;

export class Schedule {
  private failuresInARow = 0;
  /** Why no further story starts. */
  private halt?: string;
  private seen?: { stories: number; steps: number };

  constructor(
    private readonly prdRun: PrdRun,
    /** The key of a story whose work is in the tree already, and so has to go first. */
    private resumedKey?: string,
  ) {}

  /** The stories that this run was asked for and that are not done. */
  remaining(prd: Prd): Story[] {
    const { story: wanted } = this.prdRun.run.request;
    if (wanted === undefined)
      return prd.stories.filter((story) => isPending(story) && this.recordOf(story)?.state !== 'skipped');
    const story = storyFinder(prd.stories)(wanted);
    return story && !story.done ? [story] : [];
  }

  /** No story is left but skipped ones, whatever this run was asked for. */
  isFinished({ stories }: Prd): boolean {
    return stories.every((story) => !isPending(story) || this.recordOf(story)?.state === 'skipped');
  }

  /** The cap on attempts is set at the start. Stories that appear later raise it only if a person has been at work. */
  allowFor(prd: Prd): void {
    const { budget, journal } = this.prdRun.run;
    const now = { stories: prd.stories.length, steps: journal.state.run?.userActions ?? 0 };
    if (!this.seen) budget.allowStories(this.remaining(prd).length);
    else if (now.steps > this.seen.steps) budget.allowStories(Math.max(0, now.stories - this.seen.stories));
    this.seen = now;
  }

  next(prd: Prd, active: ReadonlyMap<string, unknown>): Story | undefined {
    const { name, run } = this.prdRun;
    const { resumedKey } = this;
    const resumed =
      resumedKey && prd.stories.find((story) => !story.done && storyRef(name, story).key === resumedKey);
    if (resumed) return resumed;
    const candidates = run.request.story === undefined ? readyStories(prd) : this.remaining(prd);
    return candidates.find((story) => {
      const record = this.recordOf(story);
      if (active.has(storyRef(name, story).key)) return false;
      if (record?.state === 'approved') return record.awaits !== 'start' || !run.request.settlesOnly;
      if (this.halt !== undefined || run.request.settlesOnly === true) return false;
      // A new run tries failed stories again, and naming a story overrides whatever it was waiting for.
      const isFromThisRun = record?.run === run.id;
      if (record?.state === 'failed') return !isFromThisRun;
      const isParked = record?.state === 'skipped' || record?.state === 'needs-review';
      return !isParked || (run.request.story !== undefined && !isFromThisRun);
    });
  }

  noteEnd(prd: Prd, story: Story): void {
    this.resumedKey = undefined;
    const { state, awaits } = this.recordOf(story) ?? {};
    if (state === 'done') this.failuresInARow = 0;
    if (state === 'failed') this.failuresInARow++;
    const isUnbuilt = state === 'failed' || (state === 'needs-review' && awaits === 'work');
    const policy = this.prdRun.run.settings.onFailure ?? (isSequence(prd) ? 'stop' : 'continue');
    if (isUnbuilt && policy === 'stop') this.halt = 'The later stories build on it, so the run ended there.';
    else if (this.failuresInARow >= FAILURES_IN_A_ROW)
      this.halt = 'Two stories failed in a row, so the run ended there.';
  }

  ending(prd: Prd): RunEnding {
    const { run } = this.prdRun;
    const remaining = this.remaining(prd);
    const named = (state: StoryRecord['state']): string[] =>
      remaining
        .filter(
          (story) =>
            this.recordOf(story)?.state === state &&
            (state !== 'failed' || this.recordOf(story)?.run === run.id),
        )
        .map(({ id }) => id);
    const [failed, needsReview] = [named('failed'), named('needs-review')];
    const tally = `${countTicked(prd)} of ${count(prd.stories.length, 'story', 'stories')} done.`;
    const waiting = remaining.length - failed.length - needsReview.length;
    const parts = [
      tally,
      failed.length > 0 ? `${failed.join(', ')} failed.` : '',
      needsReview.length > 0
        ? `${needsReview.join(', ')} ${needsReview.length > 1 ? 'need' : 'needs'} your review.`
        : '',
      waiting > 0 && !run.request.settlesOnly
        ? (this.halt ?? `${count(waiting, 'story waits', 'stories wait')} for a story that is not done.`)
        : '',
    ];
    const outcome = failed.length > 0 ? 'failed' : remaining.length > 0 ? 'unfinished' : 'complete';
    return {
      outcome,
      message: parts.filter(Boolean).join(' '),
      isAllDone: prd.stories.every(({ done }) => done),
    };
  }

  private recordOf(story: Story): StoryRecord | undefined {
    return this.prdRun.run.journal.state.recordOf(storyRef(this.prdRun.name, story));
  }
}

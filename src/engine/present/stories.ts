/** A story's state: what the PRD says, and what the journal adds. */
import { joinParts, listed, oneLine, shorten } from '../../base/text';
import { formatDuration, secondsBetween } from '../../base/time';
import { asOneStory } from '../../prd/batch';
import type { Prd, Story } from '../../prd/model';
import { byPriority } from '../../prd/order';
import type { EventOf } from '../protocol/events';
import { proofOf } from '../protocol/proof';
import { JournalState, type JournalView } from '../protocol/state';
import { newStoryKey } from '../protocol/storyKey';
import { type AttemptRecord, awaitsLanding, type StoryRecord } from '../protocol/storyRecord';
import type { ProofLevel, StoryRef } from '../protocol/values';
import { formatUsage } from './format';

export type StoryState = 'pending' | 'running' | 'done' | 'failed' | 'needs-review' | 'blocked' | 'skipped';

export interface StoryView {
  story: Story;
  ref: StoryRef;
  state: StoryState;
  record?: StoryRecord;
  /** Absent unless Ralph has finished the story. */
  proof?: ProofLevel;
  /** The dependencies that are not done. */
  waitsFor: string[];
  /** It is done on this branch, which has not been merged yet. */
  doneOn?: string;
  /** The run that is at work takes it up next. */
  isQueued: boolean;
}

export const STATE_MARKS: Record<StoryState, string> = {
  pending: '○',
  running: '▶',
  done: '✓',
  failed: '✗',
  'needs-review': '?',
  blocked: '◌',
  skipped: '–',
};

const NO_JOURNAL: JournalView = { state: new JournalState(), isLive: false, hasBranch: () => false };

/** The story, with those that its last attempt built with it. */
export function withLastBatch(state: JournalState, name: string, prd: Prd, story: Story): Story {
  const batchOf = (each: Story): StoryRef[] | undefined =>
    state.recordOf(state.refOf(name, prd, each))?.batch;
  const batch = batchOf(story);
  // The user speaks of this one story. Another that has been rewritten since is no part of that.
  const isAsBuilt = (other: Story): boolean => batch?.some(({ key }) => key === newStoryKey(other)) ?? false;
  return batch
    ? asOneStory(
        prd.stories.filter((other) => batchOf(other) === batch && (other === story || isAsBuilt(other))),
      )
    : story;
}

export function storyViews(name: string, prd: Prd, journal = NO_JOURNAL): StoryView[] {
  const liveRun = journal.isLive ? journal.state.run?.start.run : undefined;
  const { awaitsMerge, branch } = journal.state.prds.get(name) ?? {};
  const waitsOn = awaitsMerge && branch && journal.hasBranch(branch) ? branch : undefined;
  const views = prd.stories.map((story): StoryView => {
    const ref = journal.state.refOf(name, prd, story);
    const record = journal.state.recordOf(ref);
    const isQueued = liveRun !== undefined && record !== undefined && journal.state.queue.has(record);
    // A tick on a story that is running, or was when its run broke off, may be the agent's own.
    const isTicked = story.done && record?.state !== 'running';
    const isRunning = record?.state === 'running' && record.run === liveRun;
    // A PRD that git ignores gets its ticks at once, wherever the commits are.
    const doneOn =
      record?.state === 'done' && (!story.done || record.done?.isTickedAtHome) ? waitsOn : undefined;
    return {
      story,
      ref,
      record,
      proof: isTicked || doneOn ? proofOf(record) : undefined,
      doneOn,
      isQueued,
      waitsFor: [],
      state: isRunning
        ? 'running'
        : isTicked || doneOn
          ? 'done'
          : isQueued
            ? 'pending'
            : openState(story, record),
    };
  });
  const done = new Set(views.filter(({ state }) => state === 'done').map(({ story }) => story));
  for (const view of views.filter(({ state }) => state === 'pending')) {
    const unmet = view.story.dependsOn.filter(({ story }) => !story || !done.has(story));
    view.waitsFor = unmet.map(({ story, value }) => story?.id ?? value);
    if (unmet.length > 0) view.state = 'blocked';
  }
  return views;
}

export function openState(story: Story, record: StoryRecord | undefined): StoryState {
  if (story.skipped || record?.state === 'skipped') return 'skipped';
  if (record?.state === 'failed' || record?.state === 'needs-review') return record.state;
  if (story.isInReview && (!record || record.state === 'done')) return 'needs-review';
  return awaitsLanding(record) ? 'needs-review' : 'pending';
}

export function countDone(views: readonly StoryView[]): number {
  return views.filter(({ state }) => state === 'done').length;
}

/** The story that a new run would take first. */
export function nextView(views: readonly StoryView[]): StoryView | undefined {
  const open = new Map(
    views
      .filter(({ state }) => ['pending', 'failed', 'running'].includes(state))
      .map((view) => [view.story, view]),
  );
  const [first] = byPriority([...open.keys()]);
  return views.find(({ state, isQueued }) => state === 'pending' && isQueued) ?? (first && open.get(first));
}

export function secondsSpent({ attempts }: StoryRecord): number {
  return attempts.reduce((sum, { start, end }) => sum + (end ? secondsBetween(start, end) : 0), 0);
}

/** A story in a sentence. One without an ID has only a position, which says little. */
export function storyName({ id, idSpan, title }: Story): string {
  return idSpan ? id : `"${shorten(oneLine(title), 60)}"`;
}

export function uncommittedText({ uncommitted = [] }: Pick<EventOf<'storyDone'>, 'uncommitted'>): string {
  return uncommitted.length > 0 ? `not committed: ${listed(uncommitted)}` : '';
}

/** What there is to say about a story beyond its state. */
export function storyDetail({ story, state, record, waitsFor, doneOn, isQueued }: StoryView): string {
  if (state === 'pending' && isQueued) return record?.state === 'approved' ? 'approved and queued' : 'queued';
  if (state === 'blocked') return `waits for ${waitsFor.join(', ')}`;
  if (state === 'skipped' && story.isOptional && story.skipped) return 'optional';
  if (state === 'failed' || state === 'needs-review')
    return record?.reason ?? (story.isInReview ? 'The list says that it is in review.' : '');
  const attempt = record?.attempts.at(-1)?.start.attempt ?? 0;
  if (state === 'running') return attempt > 1 ? `attempt ${attempt}` : '';
  if (state !== 'done' || record?.state !== 'done') return '';
  const facts = [record.done && uncommittedText(record.done), proofOf(record), doneOn && `on ${doneOn}`];
  return joinParts([...facts, formatDuration(secondsSpent(record)), formatUsage(record.usage)]);
}

export function attemptLabel({ kind, start, end }: AttemptRecord): string {
  return joinParts([
    `${start.story}, ${kind === 'approval' ? 'approval' : `attempt ${start.attempt}`}`,
    new Date(start.time).toLocaleString(),
    end && formatDuration(secondsBetween(start, end)),
  ]);
}

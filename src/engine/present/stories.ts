/** A story's state: what the PRD says, and what the journal adds. */
import { joinParts, listed, oneLine, shorten } from '../../base/text';
import { formatDuration, secondsBetween } from '../../base/time';
import { asOneStory } from '../../prd/batch';
import type { Prd, Story } from '../../prd/model';
import { byPriority } from '../../prd/order';
import type { EventOf } from '../protocol/events';
import { proofOf } from '../protocol/proof';
import { JournalState, type JournalView, type Place } from '../protocol/state';
import { newStoryKey } from '../protocol/storyKey';
import {
  type AttemptRecord,
  awaitsLanding,
  awaitsLook,
  countAttempts,
  decisiveWork,
  isBuilt,
  isSameBatch,
  type StoryRecord,
} from '../protocol/storyRecord';
import type { ProofLevel, StoryRef } from '../protocol/values';
import { shownText } from './evidence';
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
  /** It is ticked or waits for review, but its commit has been dropped or reverted. */
  isLost: boolean;
  /** How a follow-up stands that the user has asked for. The story itself stays done meanwhile. */
  refinement?: StoryState;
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

const NO_JOURNAL: JournalView = {
  state: new JournalState(),
  isLive: false,
  placeOf: () => ({ is: 'here' }),
};

/** The story, with those that its last attempt built with it. */
export function withLastBatch(state: JournalState, name: string, prd: Prd, story: Story): Story {
  const recordOf = (each: Story): StoryRecord | undefined => state.recordOf(state.refOf(name, prd, each));
  const record = recordOf(story);
  const batch = record?.batch;
  // The user speaks of this one story. Another that has been rewritten since is no part of that.
  const isAsBuilt = (other: Story): boolean => batch?.some(({ key }) => key === newStoryKey(other)) ?? false;
  return batch
    ? asOneStory(
        prd.stories.filter(
          (other) => isSameBatch(recordOf(other), record) && (other === story || isAsBuilt(other)),
        ),
      )
    : story;
}

export function storyViews(name: string, prd: Prd, journal = NO_JOURNAL): StoryView[] {
  const liveRun = journal.isLive ? journal.state.run?.start.run : undefined;
  const views = prd.stories.map((story): StoryView => {
    const ref = journal.state.refOf(name, prd, story);
    const record = journal.state.recordOf(ref);
    const isQueued = liveRun !== undefined && record !== undefined && journal.state.queue.has(record);
    const isRunning = record?.state === 'running' && record.run === liveRun;
    const work = journal.placeOf(name, decisiveWork(record)?.commit);
    const isLost = work.is === 'gone' && !isRunning;
    // An approval's tick comes in a commit of its own, which may be on another branch than the work.
    const place =
      work.is === 'here' && !story.done ? journal.placeOf(name, record?.builds[0]?.done.commit) : work;
    // Where the agent works in the checkout, a tick on a story that is running may be its own.
    const isTicked = story.done && !isLost && (record?.state !== 'running' || isBuilt(record));
    // The user's PRD may have the tick already, wherever the commits are.
    const isAway =
      place.is === 'elsewhere' && isBuilt(record) && (story.done || isOwnBranch(name, prd, journal, place));
    const doneOn = isAway ? place.branch : undefined;
    const isDone = isTicked || doneOn !== undefined;
    // Unticking a story ends its refinement.
    const isAfresh = !isDone && record?.refinement !== undefined;
    const open = isRunning
      ? 'running'
      : isQueued
        ? 'pending'
        : openState(story, isAfresh || isLost ? undefined : record);
    const refinement = isDone && record?.refinement !== undefined ? open : undefined;
    return {
      story,
      ref,
      record,
      state: isDone && (!isRunning || refinement) ? 'done' : open,
      refinement,
      proof: isDone ? proofOf(record) : undefined,
      doneOn,
      isLost: isLost && (story.done || record?.awaits === 'commit'),
      isQueued,
      waitsFor: [],
    };
  });
  const done = new Set(
    views.filter(({ state, record }) => state === 'done' || awaitsLook(record)).map(({ story }) => story),
  );
  for (const view of views.filter(({ state }) => state === 'pending')) {
    const unmet = view.story.dependsOn.filter(({ story }) => !story || !done.has(story));
    view.waitsFor = unmet.map(({ story, value }) => story?.id ?? value);
    if (unmet.length > 0) view.state = 'blocked';
  }
  return views;
}

/** Whether the PRD's next run would go on from there. Any other branch may hold an attempt that the user has left behind. */
export function isOwnBranch(
  name: string,
  prd: Prd,
  { state }: JournalView,
  place: Extract<Place, { is: 'elsewhere' }>,
): boolean {
  const { branch, isOnSideBranch, pullRequest } = state.prds.get(name) ?? {};
  const isKnown = isOnSideBranch === true || prd.branch !== undefined || pullRequest !== undefined;
  return isKnown && (place.isMerged === true || place.branch === branch);
}

/** The state of whatever is still open about a story: its refinement, or else the story itself. */
export function workState({ refinement, state }: StoryView): StoryState {
  return refinement ?? state;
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

/** A story in a sentence. One without an ID has only a position, which says little. */
export function storyName({ id, idSpan, title }: Story): string {
  return idSpan ? id : `"${shorten(oneLine(title), 60)}"`;
}

/** Work is committed before a person's review, and stays on the branch if they do not approve it. */
export function unapprovedText({
  record,
  state,
  isLost,
}: Pick<StoryView, 'record' | 'state' | 'isLost'>): string {
  const commits =
    (state !== 'done' &&
      !isLost &&
      record?.unapproved &&
      record.landed.flatMap(({ commit }) => commit?.slice(0, 7) ?? [])) ||
    [];
  return commits.length > 0
    ? `Its unapproved ${commits.length > 1 ? 'commits' : 'commit'} ${listed(commits)} ${commits.length > 1 ? 'are' : 'is'} still on the branch. Revert the story to take that code out.`
    : '';
}

export function uncommittedText({ uncommitted = [] }: Pick<EventOf<'storyDone'>, 'uncommitted'>): string {
  return uncommitted.length > 0 ? `not committed: ${listed(uncommitted)}` : '';
}

/** What there is to say about a story beyond its state. */
export function storyDetail(view: StoryView): string {
  const { story, state, record, waitsFor, doneOn, isQueued, refinement } = view;
  if (refinement) return `${refinementText(refinement)}${record?.reason ? `: ${record.reason}` : ''}`;
  if (state === 'pending' && isQueued) return record?.state === 'approved' ? 'approved and queued' : 'queued';
  if (view.isLost) return 'its commit is no longer on the branch';
  if (state === 'blocked') return `waits for ${waitsFor.join(', ')}`;
  if (state === 'skipped' && story.isOptional && story.skipped) return 'optional';
  if (state === 'failed' || state === 'needs-review')
    return record?.reason ?? (story.isInReview ? 'The list says that it is in review.' : '');
  const attempt = record ? countAttempts(record) : 0;
  if (state === 'running') return attempt > 1 ? `attempt ${attempt}` : '';
  if (state !== 'done') return unapprovedText(view) && 'its unapproved commit is still on the branch';
  const [first, ...refinements] = record?.state === 'done' ? record.builds : [];
  if (!record || !first) return '';
  return joinParts([
    uncommittedText((refinements.at(-1) ?? first).done),
    proofOf(record),
    shownText(view),
    record.builds.some((build) => build.attempt?.isRefinement) && 'refined',
    doneOn && `on ${doneOn}`,
    formatDuration(record.seconds),
    formatUsage(record.usage),
  ]);
}

const REFINEMENT_WORDS: Partial<Record<StoryState, string>> = {
  running: 'being refined',
  failed: 'refinement failed',
  'needs-review': 'refinement needs review',
};

export function refinementText(state: StoryState): string {
  return REFINEMENT_WORDS[state] ?? 'refinement pending';
}

export function attemptName({ kind, number, isRefinement }: AttemptRecord): string {
  return kind === 'approval' ? 'approval' : `attempt ${number}${isRefinement ? ' (refinement)' : ''}`;
}

export function attemptLabel(attempt: AttemptRecord): string {
  const { start, end } = attempt;
  return joinParts([
    `${start.story}, ${attemptName(attempt)}`,
    new Date(start.time).toLocaleString(),
    end && formatDuration(secondsBetween(start, end)),
  ]);
}

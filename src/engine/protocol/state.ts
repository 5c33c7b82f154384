/** The fold over a journal. Every view, the report and recovery read this. */
import { addUsage } from '../../agents/adapter';
import { secondsBetween } from '../../base/time';
import type { Prd, Story } from '../../prd/model';
import type { Overrides } from '../../workspace/runOptions';
import type { EventOf, JournalEntry } from './events';
import { type Packed, PackedMap } from './packedMap';
import { applyToPrd, type PrdRecord } from './prdRecord';
import { applyToRun, newRunRecord, type RunRecord } from './runRecord';
import { featureOf, keyOfText, newStoryKey } from './storyKey';
import { applyToStory, isBuilt, isSameBatch, type StoryRecord } from './storyRecord';
import { type SavedStories, StoryRecords } from './storyRecords';
import type { StoryRef } from './values';

/** `here` is the user's branch. `isMerged`: the work has been merged into a branch that the user has yet to pull or go to. */
export type Place = { is: 'here' | 'gone' } | { is: 'elsewhere'; branch: string; isMerged?: boolean };

/** What a view needs of a journal. */
export interface JournalView {
  readonly state: JournalState;
  /** The latest run has not ended, and its process is alive. */
  readonly isLive: boolean;
  /** Where one of a PRD's commits is now. */
  placeOf(prd: string, commit: string | undefined): Place;
}

export type AskedQuestion = EventOf<'questionAsked'> & { answer?: EventOf<'questionAnswered'> };

/** The state as plain data. */
export type SavedState = Pick<
  JournalState,
  'run' | 'lastBuild' | 'runIds' | 'reportedDamage' | 'questions'
> & {
  prds: Packed;
  stories: SavedStories;
  queue: EventOf<'storyQueued'>[];
};

export class JournalState {
  /** The latest run. */
  run?: RunRecord;
  /** The latest run that had an agent, which is the one that Resume carries on. */
  lastBuild?: RunRecord;
  runIds = new Set<string>();
  prds = new PackedMap<PrdRecord>();
  stories = new StoryRecords();
  /** The stories that the user has asked a run for, oldest first. Each stays until it is settled. */
  queue = new Map<StoryRecord, EventOf<'storyQueued'>>();
  /** How many damaged lines the user has been told of. */
  reportedDamage = 0;
  /** By ID, until they are closed. */
  readonly questions = new Map<string, AskedQuestion>();

  static restore({ prds, stories, queue, ...fields }: SavedState): JournalState {
    const state = Object.assign(new JournalState(), fields);
    state.prds = new PackedMap(prds);
    state.stories = new StoryRecords(stories);
    state.queue = new Map(queue.map((entry) => [state.stories.open(entry), entry]));
    return state;
  }

  save(): SavedState {
    const { run, lastBuild, runIds, reportedDamage, questions } = this;
    const [prds, stories, queue] = [this.prds.pack(), this.stories.save(), [...this.queue.values()]];
    return { run, lastBuild, runIds, reportedDamage, questions, prds, stories, queue };
  }

  recordOf(ref: Pick<StoryRef, 'prd' | 'key'>): StoryRecord | undefined {
    return this.stories.get(ref);
  }

  /** How the journal knows this story of the PRD at `name`. */
  refOf(name: string, prd: Prd, story: Story): StoryRef {
    const ref = { prd: name, story: story.id, key: newStoryKey(story) };
    const record =
      this.recordOf(ref) ??
      (story.textWithId && this.recordOf({ prd: name, key: keyOfText(story.textWithId) })) ??
      this.rewordedRecord(ref, prd, story);
    return { ...ref, key: record?.ref.key ?? ref.key };
  }

  /** The IDs of the story and of those that its last attempt built with it. */
  idsBuiltWith(ref: StoryRef): string[] {
    return this.recordOf(ref)?.batch?.map(({ story }) => story) ?? [ref.story];
  }

  apply(event: JournalEntry): void {
    if (event.type === 'runStarted') this.startRun(event);
    if (event.type === 'prdMoved') this.movePrd(event);
    if (event.type === 'resumed' || event.type === 'attemptEnded') this.noteWait(event);
    if (this.run) applyToRun(this.run, event);
    if ('prd' in event) applyToPrd(this.prdRecord(event.prd), event, this.run?.start.run);
    if ('story' in event) this.applyStoryEvent(event);
    for (const problem of (event.type === 'notice' && event.problems) || [])
      if (problem.code === 'damaged-journal') this.reportedDamage = problem.lines;
    if (event.type === 'queueCleared') this.queue.clear();
    const spender =
      event.type === 'usage' && event.key ? this.recordOf({ prd: event.prd, key: event.key }) : undefined;
    if (spender && event.type === 'usage') spender.usage = addUsage(spender.usage, event.usage);
    this.applyQuestionEvent(event);
  }

  private noteWait(end: JournalEntry): void {
    const { waiting, running } = this.run ?? {};
    for (const start of (waiting && running?.values()) ?? []) {
      const attempt = this.recordOf(start)?.attempts.at(-1);
      if (attempt && waiting && (end.type !== 'attemptEnded' || end.log === start.log))
        attempt.waitedSeconds = (attempt.waitedSeconds ?? 0) + secondsBetween(waiting, end);
    }
  }

  private rewordedRecord(ref: StoryRef, prd: Prd, story: Story): StoryRecord | undefined {
    const sameId = story.idSpan && this.stories.latestWithId(ref);
    return sameId && !this.isIdReused(sameId, prd, story) ? sameId : undefined;
  }

  /** A new title alone is a rewording. It is another story if the PRD has a new title or branch too, or the old one's tick is gone. */
  private isIdReused(record: StoryRecord, prd: Prd, story: Story): boolean {
    if (record.attempts.at(-1)?.start.title === story.title) return false;
    // An older journal has a task under its position, which may be another task's number.
    if (
      story.textWithId &&
      prd.stories.some(({ textWithId }) => textWithId && keyOfText(textWithId) === record.ref.key)
    )
      return true;
    if (record.feature !== undefined && record.feature !== featureOf(prd)) return true;
    const isTickUnderWay =
      (!this.run?.end && record.run === this.run?.start.run) || this.prds.get(record.ref.prd)?.awaitsMerge;
    return isBuilt(record) && !story.done && !isTickUnderWay;
  }

  private startRun(start: EventOf<'runStarted'>): void {
    this.runIds.add(start.run);
    this.run = newRunRecord(start, [...this.queue.values()]);
    if (start.agent) this.lastBuild = this.run;
    for (const record of start.prds.map((prd) => this.prdRecord(prd))) {
      record.settings = chosenSettings(start);
      if (start.agent) record.lastBuild = start;
      if (start.prds.length > 1) record.batch = start.prds;
    }
  }

  private movePrd({ from, prd }: EventOf<'prdMoved'>): void {
    const record = this.prdRecord(from);
    this.prds.delete(from);
    this.prds.set(prd, { ...record, prd, refinements: record.refinements?.map((ref) => ({ ...ref, prd })) });
    this.stories.move(from, prd);
    // Resume and the last run's report go by the new name.
    if (prd.startsWith(`${from}@`)) return;
    for (const start of [this.run?.start, this.lastBuild?.start, record.lastBuild])
      if (start) start.prds = start.prds.map((name) => (from.replace(/@\w*$/, '') === name ? prd : name));
  }

  private applyStoryEvent(event: JournalEntry & StoryRef): void {
    // Runs that recorded no request also gave a story a new key whenever its title changed.
    if (event.type === 'attemptStarted' && !this.run?.start.request) this.stories.joinReworded(event);
    const record = this.stories.open(event);
    const prdRecord = this.prdRecord(event.prd);
    if (event.type === 'storySkipped' && !isBuilt(record)) record.batch = undefined;
    if (event.type === 'attemptStarted') {
      const batch = event.with && [{ ...record.ref, story: event.story }, ...event.with];
      for (const ref of batch ?? [event]) this.stories.open(ref).batch = batch;
    }
    const members = record.batch
      ?.flatMap((ref) => this.recordOf(ref) ?? [])
      .filter((member) => isSameBatch(member, record)) ?? [record];
    for (const member of members) {
      member.feature = prdRecord.feature;
      applyToStory(member, event, this.run?.start.run ?? '');
      if (!['pending', 'running', 'approved'].includes(member.state)) this.queue.delete(member);
    }
    if (event.type === 'storyQueued') this.queue.set(record, event);
  }

  private applyQuestionEvent(event: JournalEntry): void {
    if (event.type === 'runStarted') this.questions.clear();
    if (event.type === 'questionAsked') this.questions.set(event.id, { ...event });
    if (event.type === 'questionClosed') this.questions.delete(event.id);
    const asked = event.type === 'questionAnswered' && this.questions.get(event.id);
    // The first answer counts.
    if (asked) asked.answer ??= event;
  }

  private prdRecord(prd: string): PrdRecord {
    return this.prds.get(prd) ?? this.prds.set(prd, { prd, done: 0, total: 0 });
  }
}

/** Earlier versions recorded the isolation `none` also where it was only their default. */
export function chosenSettings({ settings, request }: EventOf<'runStarted'>): Overrides {
  return {
    ...settings,
    isolation: settings.isolation === 'none' ? request?.overrides.isolation : settings.isolation,
  };
}

/** The fold over a journal. Every view, the report and recovery read this. */
import { createHash } from 'node:crypto';
import { addUsage } from '../../agents/adapter';
import type { Story } from '../../prd/model';
import type { JournalEntry, LastingSettings, StoryRef } from './events';
import { applyToPrd, type PrdRecord } from './prdRecord';
import { applyToRun, type RunRecord } from './runRecord';
import { applyToStory, type StoryRecord } from './storyRecord';

export function storyKey(story: Story): string {
  // Without an ID, a story is known by its text, wherever it moves.
  const identity = story.idSpan
    ? [story.id, story.title]
    : [story.title, story.description, story.criteria[0]?.text];
  return createHash('sha1').update(identity.join('\n')).digest('hex').slice(0, 12);
}

export function storyRef(prd: string, story: Story): StoryRef {
  return { prd, story: story.id, key: storyKey(story) };
}

export class JournalState {
  /** The latest run. */
  run?: RunRecord;
  readonly runIds = new Set<string>();
  readonly prds = new Map<string, PrdRecord>();
  readonly stories = new Map<string, StoryRecord>();

  recordOf({ prd, key }: Pick<StoryRef, 'prd' | 'key'>): StoryRecord | undefined {
    return this.stories.get(`${key} ${prd}`);
  }

  settingsFor(prd: string): LastingSettings {
    return this.prds.get(prd)?.settings ?? {};
  }

  apply(event: JournalEntry): void {
    if (event.type === 'runStarted') {
      this.runIds.add(event.run);
      for (const record of event.prds.map((prd) => this.prdRecord(prd))) {
        record.settings = event.settings;
        if (event.prds.length > 1) record.batch = event.prds;
      }
      this.run = {
        start: event,
        isPaused: false,
        usage: {},
        running: new Map(),
        saves: [],
        notices: [],
        userActions: 0,
        retries: 0,
      };
    }
    if (this.run) applyToRun(this.run, event);
    if ('prd' in event) applyToPrd(this.prdRecord(event.prd), event, this.run?.start.run);
    if ('story' in event) applyToStory(this.story(event), event, this.run?.start.run ?? '');
    const spender =
      event.type === 'usage' && event.key ? this.recordOf({ prd: event.prd, key: event.key }) : undefined;
    if (spender && event.type === 'usage') spender.usage = addUsage(spender.usage, event.usage);
  }

  private prdRecord(prd: string): PrdRecord {
    const record = this.prds.get(prd) ?? { prd, done: 0, total: 0 };
    this.prds.set(prd, record);
    return record;
  }

  private story({ prd, story, key }: StoryRef): StoryRecord {
    const record = this.recordOf({ prd, key }) ?? {
      ref: { prd, story, key },
      state: 'pending',
      attempts: [],
      usage: {},
      landed: [],
    };
    this.stories.set(`${key} ${prd}`, record);
    return record;
  }
}

import type { EventOf } from './events';
import { keyOfId } from './storyKey';
import type { StoryRecord } from './storyRecord';
import type { StoryRef } from './values';

/** Every story that the journal names, by key and by ID. */
export class StoryRecords {
  private readonly byKey = new Map<string, StoryRecord>();
  private readonly byId = new Map<string, StoryRecord>();

  all(): StoryRecord[] {
    return [...new Set(this.byKey.values())];
  }

  get({ prd, key }: Pick<StoryRef, 'prd' | 'key'>): StoryRecord | undefined {
    return this.byKey.get(`${key} ${prd}`);
  }

  latestWithId({ prd, story }: Pick<StoryRef, 'prd' | 'story'>): StoryRecord | undefined {
    return this.byId.get(`${story}\n${prd}`);
  }

  /** The story's record, which is made if there is none. */
  open({ prd, story, key }: StoryRef): StoryRecord {
    const record = this.get({ prd, key }) ?? {
      ref: { prd, story, key },
      state: 'pending',
      attempts: [],
      unlanded: [],
      usage: {},
      landed: [],
    };
    this.byKey.set(`${key} ${prd}`, record);
    this.byId.set(`${story}\n${prd}`, record);
    return record;
  }

  /** Lets an attempt under a new key carry on the unfinished story that has its ID. */
  joinReworded(attempt: EventOf<'attemptStarted'>): void {
    const earlier = this.latestWithId(attempt);
    const hasId = attempt.key === keyOfId(attempt.story, attempt.title);
    if (hasId && earlier && earlier.landed.length === 0 && !earlier.done && !this.get(attempt))
      this.byKey.set(`${attempt.key} ${attempt.prd}`, earlier);
  }
}

import type { EventOf } from './events';
import { type Packed, PackedMap } from './packedMap';
import { keyOfId } from './storyKey';
import { newStoryRecord, type StoryRecord } from './storyRecord';
import type { StoryRef } from './values';

export interface SavedStories {
  records?: Packed;
  /** The key of the latest story with each ID, and the earlier key of a story that was reworded. */
  keys: Map<string, string>;
}

/** Every story that the journal names, by key and by ID. */
export class StoryRecords {
  private readonly records: PackedMap<StoryRecord>;
  private readonly keys: Map<string, string>;

  constructor({ records, keys }: SavedStories = { keys: new Map() }) {
    this.records = new PackedMap(records);
    this.keys = keys;
  }

  save(): SavedStories {
    return { records: this.records.pack(), keys: this.keys };
  }

  all(): StoryRecord[] {
    return this.records.values();
  }

  get({ prd, key }: Pick<StoryRef, 'prd' | 'key'>): StoryRecord | undefined {
    return this.records.get(`${this.keys.get(`${key} ${prd}`) ?? key} ${prd}`);
  }

  latestWithId({ prd, story }: Pick<StoryRef, 'prd' | 'story'>): StoryRecord | undefined {
    const key = this.keys.get(`${story}\n${prd}`);
    return key === undefined ? undefined : this.get({ prd, key });
  }

  /** The story's record, which is made if there is none. */
  open(ref: StoryRef): StoryRecord {
    const record = this.get(ref) ?? this.records.set(`${ref.key} ${ref.prd}`, newStoryRecord(ref));
    this.keys.set(`${ref.story}\n${ref.prd}`, record.ref.key);
    return record;
  }

  /** Gives a PRD's records to another path. */
  move(from: string, prd: string): void {
    const moved = (key: string): string | undefined => {
      const start = key.slice(0, -from.length);
      return key.endsWith(from) && /^\w+ $|\n$/.test(start) ? start + prd : undefined;
    };
    for (const key of this.records.keys()) {
      const [to, record] = [moved(key), moved(key) && this.records.get(key)];
      if (!to || !record) continue;
      for (const ref of [record.ref, ...(record.batch ?? [])]) ref.prd = prd;
      this.records.delete(key);
      this.records.set(to, record);
    }
    for (const [key, value] of [...this.keys]) {
      const to = moved(key);
      if (to) this.keys.set(to, value).delete(key);
    }
  }

  /** Lets an attempt under a new key carry on the unfinished story that has its ID. */
  joinReworded(attempt: EventOf<'attemptStarted'>): void {
    const earlier = this.latestWithId(attempt);
    const hasId = attempt.key === keyOfId(attempt.story, attempt.title);
    if (hasId && earlier?.landed.length === 0 && earlier.builds.length === 0 && !this.get(attempt))
      this.keys.set(`${attempt.key} ${attempt.prd}`, earlier.ref.key);
  }
}

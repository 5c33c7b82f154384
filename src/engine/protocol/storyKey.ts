import { createHash } from 'node:crypto';
import type { Prd, Story } from '../../prd/model';

/** The key of a story that the journal has not seen before. */
export function newStoryKey(story: Story): string {
  // Without an ID, a story is known by its text, wherever it moves.
  return story.idSpan
    ? keyOfId(story.id, story.title)
    : keyOfText([story.title, story.description, story.criteria[0]?.text]);
}

export function keyOfId(id: string, title: string): string {
  return keyOfText([id, title]);
}

export function keyOfText(parts: readonly (string | undefined)[]): string {
  return createHash('sha1').update(parts.join('\n')).digest('hex').slice(0, 12);
}

/** Tells a PRD from another that later stands at its path. */
export function featureOf({ title, branch }: Prd): string {
  return keyOfText([title, branch?.value]);
}

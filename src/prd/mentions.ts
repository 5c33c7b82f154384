/** Where a PRD's text names its stories, and how to rename one. */

import { referencesByStory, writeId } from './ids';
import type { Prd, Span, Story, TextEdit } from './model';
import { contains, insertAt } from './text';

const CODE_OR_ID = /(`+)[^]*?\1|(?<=^|\\n|[^\w/.-])\p{L}[\p{L}\d-]*\d(?![\w/-]|\.\w)/gu;

// The fixes of one pass ask about every story.
const known = new WeakMap<Prd, Map<string, Span[]>>();

function mentionsById(prd: Prd): Map<string, Span[]> {
  const mentions = new Map(prd.stories.map(({ id }): [string, Span[]] => [id, []]));
  const taken = new Set(
    prd.stories.flatMap(({ idSpan, dependsOn }) => [
      idSpan?.start,
      ...dependsOn.map(({ span }) => span.start),
    ]),
  );
  const commands = [prd.branch?.value ?? '', ...prd.checks, ...prd.stories.flatMap(({ checks }) => checks)];
  const [origins, record] = [prd.convertedFrom?.ids ?? [], prd.convertedFrom?.span];
  for (const { 0: id, index } of prd.text.matchAll(CODE_OR_ID)) {
    if (!mentions.has(id) || taken.has(index) || (record && contains(record, index))) continue;
    if (!commands.some((text) => text.includes(id) && prd.text.startsWith(text, index - text.indexOf(id))))
      mentions.get(id)?.push({ start: index, end: index + id.length });
  }
  for (const { value, span } of origins) mentions.get(value)?.push(span);
  return mentions;
}

/**
 * Outside headings, dependencies, paths and code. A bare number may be anything. Of two stories with one ID,
 * the first is meant.
 */
export function mentionsOf(prd: Prd, story: Story): Span[] {
  if (!known.has(prd)) known.set(prd, mentionsById(prd));
  const spans = known.get(prd)?.get(story.id) ?? [];
  const namesakes = spans.length > 0 ? prd.stories.filter(({ id }) => id === story.id) : [];
  return spans.filter(
    ({ start }) => (namesakes.find(({ span }) => contains(span, start)) ?? namesakes[0]) === story,
  );
}

/** Changes a story's ID, with every dependency on it and every mention. */
export function renameEdits(
  prd: Prd,
  story: Story,
  id: string,
  references = referencesByStory(prd),
): TextEdit[] {
  if (!story.idSpan) return [];
  const edits = [story.idSpan, ...(references.get(story) ?? []), ...mentionsOf(prd, story)].map((span) =>
    writeId(prd, span, id),
  );
  // "US-3 Title" has an ID, but "004 Title" has none until a colon sets it off.
  const separator = story.source.kind === 'heading' ? story.source.separator : undefined;
  const needsColon = separator?.value.trim() === '' && /^\d/.test(id);
  return needsColon ? [...edits, insertAt(separator.span.start, ':')] : edits;
}

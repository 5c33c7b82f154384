/** Stories that are built in one attempt and one commit. */
import { isPending, type Prd, type Story } from './model';

/** `first`, and the stories that go with it. Of the others, only those that are `isFree` join. */
export function batchFrom(
  { stories }: Prd,
  first: Story,
  bySection: boolean,
  isFree: (story: Story) => boolean,
): Story[] {
  const batch = [first];
  const needed = new Set(first.builtWith);
  if (needed.size === 0 && !bySection) return batch;
  for (const story of stories.slice(stories.indexOf(first) + 1)) {
    const isInSection = bySection && first.section !== undefined && story.section === first.section;
    if (!isInSection && !needed.has(story)) break;
    if (!isPending(story) || !isFree(story)) continue;
    const waits = story.dependsOn.some(
      (each) => !each.story || !(each.story.done || batch.includes(each.story)),
    );
    if (waits || story.humanReview === 'before') break;
    batch.push(story);
    for (const later of story.builtWith ?? []) needed.add(later);
  }
  return batch;
}

/** One story that stands for them all, under the first one's ID. */
export function asOneStory(batch: Story[]): Story {
  const [first, ...others] = batch as [Story, ...Story[]];
  if (others.length === 0) return first;
  return {
    ...first,
    batch,
    title:
      others.every(({ section }) => section === first.section) && first.section ? first.section : first.title,
    description: batch.map(({ title, description }) => `${title}\n${description}`.trim()).join('\n\n'),
    criteria: batch.flatMap(({ id, title, headSpan, criteria }) => [
      { text: `${id}: ${title}`, span: headSpan },
      ...criteria,
    ]),
    checks: [...new Set(batch.flatMap(({ checks }) => checks))],
    type: others.every(({ type }) => type === first.type) ? first.type : undefined,
    humanReview: batch.some(({ humanReview }) => humanReview === 'after') ? 'after' : first.humanReview,
  };
}

/** `T001`, `T001,T002` or `T001..T009`. */
export function idsLabel(ids: readonly string[]): string {
  return ids.length > 3 ? `${ids[0] ?? ''}..${ids.at(-1) ?? ''}` : ids.join(',');
}

/** Finds which stories of the JSON each story of the Markdown has become. */
import { bareWord } from '../vocabulary';
import type { Story, Prd } from '../model';
import { isRoutine, isSameStory } from '../ids';
import { fingerprint, factsOf, statedByStory, STORY_FIELDS } from './facts';

/** One story of the Markdown, as it is now, as it was last converted, or both. */
export interface Pair {
  /** The Markdown's story, freshly converted. Absent where it has been deleted there. */
  fresh?: Story;
  /** What it said at the last conversion. Absent where it is new. */
  base?: readonly string[];
  /** Its place in the record, by which the record's dependencies name it. */
  index?: number;
  /** None where the JSON has deleted it, and several after a split. */
  inJson: Story[];
  /** It is new in the Markdown, and has criteria that this story had. */
  splitFrom?: Pair;
}

export const ID_TAG = { tag: 'i' };
const WEIGHTS: Record<string, number> = { t: 40, i: 30, d: 10, a: 5 };

/** What tells a story from the others. An ID that Ralph has made up does not. */
function marksOf(story: Story, hasOwnId: boolean): string[] {
  const routine = story.criteria.flatMap(({ text }) =>
    isRoutine(text) ? fingerprint(STORY_FIELDS.criteria, text) : [],
  );
  const facts = factsOf(statedByStory(story)).filter(
    (fact) => fact.charAt(0) in WEIGHTS && !routine.includes(fact),
  );
  return hasOwnId ? [fingerprint(ID_TAG, story.id), ...facts] : facts;
}

/** For each story, the index of the entry that it has most in common with. */
function match(
  stories: readonly (readonly string[])[],
  entries: readonly (readonly string[])[],
): Map<number, number> {
  const holders = new Map<string, number[]>();
  for (const [index, facts] of entries.entries())
    for (const fact of new Set(facts)) holders.set(fact, [...(holders.get(fact) ?? []).slice(0, 20), index]);
  const candidates = stories.flatMap((marks, story) => {
    const scores = new Map<number, number>();
    for (const mark of new Set(marks)) {
      const found = holders.get(mark) ?? [];
      // A criterion that several stories have says nothing.
      for (const entry of found.length === 1 || 'ti'.includes(mark.charAt(0)) ? found : [])
        scores.set(entry, (scores.get(entry) ?? 0) + (WEIGHTS[mark.charAt(0)] ?? 0));
    }
    return Array.from(scores, ([entry, score]) => ({ story, entry, score }));
  });
  const [matches, taken] = [new Map<number, number>(), new Set<number>()];
  for (const { story, entry } of candidates.sort((a, b) => b.score - a.score))
    if (!matches.has(story) && !taken.has(entry)) {
      matches.set(story, entry);
      taken.add(entry);
    }
  return matches;
}

/** `hasOwnId` says it of each fresh story. */
export function pairStories(fresh: Prd, json: Prd, hasOwnId: readonly boolean[]): Pair[] {
  const marks = fresh.stories.map((story, index) => marksOf(story, hasOwnId[index] === true));
  if (!json.convertedFrom) return withoutRecord(fresh, json, marks);
  const byId = new Map(json.stories.map((story) => [story.id, story]));
  const earlier = json.convertedFrom.stories.map(({ ids, facts }, index): Pair => ({
    base: facts,
    index,
    inJson: ids.flatMap((id) => byId.get(id) ?? []),
  }));
  const matches = match(
    marks,
    earlier.map(({ base = [] }) => base),
  );
  const pairs = fresh.stories.map((story, index): Pair =>
    Object.assign(earlier[matches.get(index) ?? -1] ?? { inJson: [] }, { fresh: story }),
  );
  const given = new Map(
    earlier.flatMap((pair) => {
      const kept = pair.fresh ? marksOf(pair.fresh, false) : [];
      return (pair.base ?? []).flatMap((fact) =>
        fact.startsWith(STORY_FIELDS.criteria.tag) && !kept.includes(fact) ? [[fact, pair] as const] : [],
      );
    }),
  );
  for (const [index, pair] of pairs.entries())
    if (!pair.base) pair.splitFrom = marks[index]?.map((mark) => given.get(mark)).find((each) => each?.fresh);
  return [...pairs, ...earlier.filter((pair) => !pair.fresh)];
}

/** A JSON from a person, another tool or an earlier release. What both sides say is all that counts as old. */
function withoutRecord(fresh: Prd, json: Prd, marks: readonly string[][]): Pair[] {
  const matches = match(
    marks,
    json.stories.map((story) => marksOf(story, true)),
  );
  const same = fresh.stories.map((story, index) => {
    const other = json.stories[matches.get(index) ?? -1];
    return other && isSameStory(story, other) ? other : undefined;
  });
  const left = json.stories.filter((story) => !same.includes(story));
  return fresh.stories.map((story, index) => {
    const own = story.criteria.flatMap(({ text }) => (isRoutine(text) ? [] : bareWord(text)));
    const parts = left.filter(({ criteria }) => criteria.some(({ text }) => own.includes(bareWord(text))));
    const other = same[index];
    const facts = factsOf(statedByStory(story));
    // The parts of a split have its criteria between them.
    if (other && bareWord(other.title) !== bareWord(story.title) && parts.length > 0)
      return { fresh: story, base: facts, inJson: [other, ...parts] };
    if (!other) return { fresh: story, inJson: [] };
    const theirs = new Set(factsOf(statedByStory(other)));
    return { fresh: story, base: facts.filter((fact) => theirs.has(fact)), inJson: [other] };
  });
}

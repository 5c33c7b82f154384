import { LOOKALIKE_PREFIXES } from './markdown/labels';
import type { Prd, Story, TextEdit } from './model';
import { bareWord } from './vocabulary';

/** `001`, `US-001` or `API-V2-7`: an ID that can be counted on from. */
const COUNTABLE_ID = /^(?:\p{L}[\p{L}\d]*-)*\d{1,9}$/u;

/** What `US-001`, `us001` and `US-1` have in common. */
function looseId(id: string): string {
  const parts = id.toLowerCase().match(/\p{L}+|\d+/gu) ?? [id];
  return parts.map((part) => part.replace(/^0+(?=\d)/, '')).join(' ');
}

/** The letters before an ID's number, in upper case: `US` for `us-001`. */
export function prefixOf(id: string): string {
  return (/^\p{L}*/u.exec(id)?.[0] ?? '').toUpperCase();
}

function lastNumber(id: string): string | undefined {
  return /(?<!\d)\d+$/.exec(id)?.[0];
}

/** A look-up that answers only where one story alone has the key, and is built on first use. */
function uniqueIndex(
  stories: readonly Story[],
  keyOf: (story: Story) => string,
): (key: string) => Story | undefined {
  let index: Map<string, Story | undefined> | undefined;
  return (key) => {
    if (!index) {
      index = new Map();
      for (const story of stories) {
        const own = keyOf(story);
        index.set(own, index.has(own) ? undefined : story);
      }
    }
    return index.get(key);
  };
}

/** Finds a story as people name it: by its ID in any case or padding, its bare number, its title, or a task's position. */
export function storyFinder(stories: readonly Story[]): (name: string) => Story | undefined {
  const exact = new Map<string, Story>();
  for (const story of stories) if (!exact.has(story.id)) exact.set(story.id, story);
  const byLooseId = uniqueIndex(stories, (story) => looseId(story.id));
  // In "2.1" the last number says little.
  const byNumber = uniqueIndex(stories, ({ id, textWithId }) =>
    looseId((!(textWithId && id.includes('.')) && lastNumber(id)) || '-'),
  );
  const byPosition = (name: string): Story | undefined => {
    const story = stories[Number(name) - 1];
    return story?.source.kind === 'task' ? story : undefined;
  };
  const byTitle = uniqueIndex(stories, (story) => story.title.toLowerCase());
  return (name) =>
    exact.get(name) ??
    byLooseId(looseId(name)) ??
    (/^#?\d+$/.test(name) ? (byNumber(looseId(name)) ?? byPosition(name)) : byTitle(name.toLowerCase()));
}

/** Gives stories without an ID their position, and points each dependency at its story. */
export function linkStories(stories: readonly Story[]): void {
  if (stories.some((story) => !story.idSpan)) {
    const taken = new Set(stories.map((story) => story.id));
    stories.forEach((story, index) => {
      const position = String(index + 1);
      if (!story.idSpan) story.id = taken.has(position) ? `item-${position}` : position;
    });
  }
  const find = storyFinder(stories);
  let prefixes: Set<string> | undefined;
  const isOurKindOfId = (name: string): boolean => {
    prefixes ??= new Set(stories.map((story) => prefixOf(story.id)));
    return /^[\p{L}-]*\d+$/u.test(name) && prefixes.has(prefixOf(name));
  };
  for (const story of stories) {
    if (story.dependsOn.length === 0) continue;
    for (const dependency of story.dependsOn) dependency.story = find(dependency.value);
    story.dependsOn = story.dependsOn.filter(
      (dependency) => dependency.story ?? (!dependency.isLoose || isOurKindOfId(dependency.value)),
    );
  }
}

/** The same story in another version of the PRD: by its ID, or by its text when it has none. */
export function findAgain(story: Story, prd: Prd): Story | undefined {
  if (story.idSpan) return prd.stories.find((other) => other.idSpan && other.id === story.id);
  const sameText = prd.stories.filter((other) => other.title === story.title);
  return (
    sameText.find((other) => other.id === story.id) ?? sameText.find((other) => !other.done) ?? sameText[0]
  );
}

/** A criterion that any story may have. */
export function isRoutine(criterion: string): boolean {
  return /^(?:all |the )?(?:type[- ]?check|tests?|lint|build)\b.{0,20}\bpass(?:es)?\W*$|^verify in browser/i.test(
    criterion,
  );
}

/** Whether a story under the same ID is this one, perhaps reworded, and not another in its place. */
export function isSameStory(a: Story, b: Story): boolean {
  const [ofA, ofB] = [a, b].map(({ criteria }) =>
    criteria.flatMap(({ text }) => (isRoutine(text) ? [] : bareWord(text))),
  ) as [string[], string[]];
  return (
    bareWord(a.title) === bareWord(b.title) ||
    (a.description !== '' && a.description === b.description) ||
    ofA.length + ofB.length === 0 ||
    ofA.some((text) => ofB.includes(text))
  );
}

/** `CI-CD` or `UTF-8` at the start of a heading reads as an ID, but is the first word of its title. */
export function titleWordTest({ stories }: Prd): (story: Story) => boolean {
  const uses = new Map<string, number>();
  for (const id of new Set(stories.map((story) => story.id)))
    uses.set(prefixOf(id), (uses.get(prefixOf(id)) ?? 0) + 1);
  return ({ id, idSpan, source }) => {
    const prefix = prefixOf(id);
    if (source.kind !== 'heading' || !idSpan || /^(?:|US|STORY|TASK)$/.test(prefix)) return false;
    const hasColon = /[:：]/.test(source.separator?.value ?? '');
    const isAlone = uses.get(prefix) === 1 && uses.size > 1;
    return (
      !/\d/.test(id) ||
      (LOOKALIKE_PREFIXES.has(prefix) ? !hasColon || isAlone : isAlone && !(hasColon && id.includes('-')))
    );
  };
}

/** Returns a function that hands out the IDs that follow the PRD's last one, in its style. */
export function freeIds(prd: Prd): () => string {
  const isTitleWord = titleWordTest(prd);
  const ids = prd.stories.filter((story) => story.idSpan && !isTitleWord(story)).map((story) => story.id);
  const model = ids.findLast((id) => (prd.workflow ? /\d$/ : COUNTABLE_ID).test(id)) ?? 'US-000';
  const digits = lastNumber(model) ?? '';
  const prefix = model.slice(0, -digits.length);
  let highest = 0;
  for (const id of [...ids, ...prd.listedStories.map((listed) => listed.id.value)]) {
    const number = lastNumber(id);
    if (
      number &&
      number.length < 10 &&
      (prefix.includes('.') ? id.startsWith(prefix) : prefixOf(id) === prefixOf(model))
    ) {
      highest = Math.max(highest, Number(number));
    }
  }
  return () => prefix + String(++highest).padStart(digits.length, '0');
}

/** Writes an ID over one in the text. A JSON number gains quotes when the new ID is no number. */
export function writeId(prd: Prd, span: TextEdit['span'], id: string): TextEdit {
  if (prd.dialect !== 'json') return { span, text: id };
  const isQuoted =
    !/[\s:,[]/.test(prd.text.charAt(span.start - 1)) || !/^[\s,\]}]/.test(prd.text.charAt(span.end));
  const isNumber = /^\d+$/.test(prd.text.slice(span.start, span.end)) && !isQuoted;
  if (!isNumber) return { span, text: JSON.stringify(id).slice(1, -1) };
  return { span, text: /^(?:0|[1-9]\d*)$/.test(id) ? id : JSON.stringify(id) };
}

export function referencesByStory(prd: Prd): Map<Story, TextEdit['span'][]> {
  const references = new Map<Story, TextEdit['span'][]>();
  for (const { story, span } of prd.stories.flatMap((dependent) => dependent.dependsOn)) {
    if (!story) continue;
    const spans = references.get(story) ?? [];
    spans.push(span);
    references.set(story, spans);
  }
  return references;
}

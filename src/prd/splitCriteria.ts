import type { Story, StoryDraft } from './model';
import { bareWord } from './vocabulary';

/** For each part, its criteria: the index of one that the story has, or the text of a new one. */
export function criteriaByPart({ criteria }: Story, parts: readonly StoryDraft[]): (number | string)[][] {
  const words = criteria.map(({ text }) => bareWord(text));
  const all = parts.map((part) =>
    part.criteria.map((text) => (words.includes(bareWord(text)) ? words.indexOf(bareWord(text)) : text)),
  );
  for (const [index, word] of words.entries()) {
    if (all.some((own) => own.includes(index))) continue;
    // A part has said more than the author, whose own line still stays.
    const holder = parts.findIndex((part) => part.criteria.some((text) => bareWord(text).includes(word)));
    all[Math.max(0, holder)]?.push(index);
  }
  return all;
}

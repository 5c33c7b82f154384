/** Finds the author's words that a rewrite would drop. */
import { labelMeaning } from './markdown/labels';

// What only gives a story its form: a box, a list's number, a known label, a rank, a plain yes or no.
const FORM =
  /\[[ xX]\]|^\s*\d+[.)] |\b(?:user story|story|task|depends on|blocked by|and|none|n\/a|yes|no|true|false|before|P?\d{1,3})\b/gi;
const LABEL = /^[\s#*_+-]*([\p{L} -]{2,30}?)[*_]*(?:[:：]|$)/u;

function wordsOf(text: string): string[] {
  return text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
}

/** The lines of `source` that have a word which none of the `kept` texts has. */
export function leftOver(source: string, kept: readonly string[]): string[] {
  const known = new Set(wordsOf(kept.join(' ')));
  const saysMore = (line: string): boolean => {
    const [label = '', name = ''] = LABEL.exec(line) ?? [];
    const rest = labelMeaning(name) ? line.slice(label.length) : line;
    return wordsOf(rest.replace(FORM, ' ')).some((word) => !known.has(word));
  };
  return source
    .split(/\r\n|\n|\r|(?=<!--.*-->[ \t]*$)/m)
    .filter(saysMore)
    .map((line) => line.replace(/^\s*#+ /, '').trim());
}

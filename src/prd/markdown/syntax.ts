/** Reads the parts of one line: hashes, bullet, box, ID, title, label. */
import type { Box, Located } from '../model';
import { statusOf } from '../vocabulary';
import type { Line } from './lines';

export interface Heading {
  line: Line;
  level: number;
  hashes: Located;
  textStart: number;
}

export interface Item {
  indent: number;
  box?: Box;
  textStart: number;
}

/** `US-001: Title`, with a box before it, after the ID or at the end. */
export interface Caption {
  box?: Box;
  id?: Located;
  /** "Story" or "Task", where that word stands before the ID. */
  word?: string;
  separator?: Located;
  title: string;
  textStart: number;
}

const HASHES = /^([ \t]*)(#{1,6})(?:[ \t]+|$|(?=\[|[A-Za-z]+-\d+:))/;
const BULLET = /^([ \t]*)(?:[-*+•–]|\d{1,9}[.)])(?:[ \t]+|(?=\[[ xX]?\]))/;

// Brackets hold nothing, a mark (х is Cyrillic) or a word, and are no link.
const BRACKET_BOX = /\[[ \t]{0,4}(?:[xXхХ✓✔✅~/>!-]|[A-Za-z][A-Za-z _-]{2,14}?)?[ \t]{0,4}\](?![([])/uy;
const EMOJI_BOX = /[✅☑✔✓⬜☐🔲⏳🚧🔄]\uFE0F?/uy;
const TRAILING_BOX = anyOf('iu', [
  /(?:[✅☑✔✓]\uFE0F? ?)?[([](?:done|completed?)[)\]]$/u,
  /[✅☑✔✓]\uFE0F?(?: ?(?:done|completed?))?$/u,
  /(?<= )\[[ x]\]$/u,
]);

/** `US-001`, `us1`, `API-AUTH-2`. */
const PREFIXED_ID = /^(?:us[ _]?|[a-z]+[-\u2010\u2011\u2013](?:[a-z]+-)*)\d/i;
/** `7`, `1.2`, `T12`, `t1`, `US-ABC`. */
const SHORT_ID = /^(?:\d+[a-z]?(?:$|[.-]\d)|[A-Z]{1,6}[_.]?\d|[a-z]{1,2}_?\d|[A-Z]{1,6}-[A-Z]+\d*$)/;

const WORD = /(user story|story|task|feature)[ \t]+#?(?=\w)/iy;
const ID = /(?:US|us) \d+|[A-Za-z0-9]{1,24}(?:[-_.\u2010\u2011\u2013][A-Za-z0-9]{1,24}){0,5}/y;
const SEPARATOR = /(?:[ \t]*[:：]|[ \t]+[-–—|]+(?=[ \t]|$)|[–—]|[.)](?=[ \t]))[ \t]*|[ \t]+|$/y;
const DECORATION = /(?:\*\*|__|`|~~|\[|\d{1,3}\.[ \t]+(?=[A-Z]+-\d))*/y;
const CLOSING = /(?:\*\*|__|`|~~|\])*/y;
const SPACES = /[ \t]*/y;

function anyOf(flags: string, patterns: RegExp[]): RegExp {
  return new RegExp(patterns.map(({ source }) => source).join('|'), flags);
}

function matchAt(pattern: RegExp, line: Line, offset: number): RegExpExecArray | null {
  pattern.lastIndex = offset - line.start;
  return pattern.exec(line.text);
}

function skip(pattern: RegExp, line: Line, offset: number): number {
  pattern.lastIndex = offset - line.start;
  return pattern.test(line.text) ? line.start + pattern.lastIndex : offset;
}

export function located(value: string, start: number): Located {
  return { value, span: { start, end: start + value.length } };
}

export function textFrom(line: Line, offset: number): string {
  return line.text.slice(offset - line.start).trim();
}

function readBox(line: Line, offset: number): Box | undefined {
  const value = (matchAt(BRACKET_BOX, line, offset) ?? matchAt(EMOJI_BOX, line, offset))?.[0];
  if (!value) return undefined;
  const state = value === '[ ]' ? 'open' : boxState(value.replace(/\[|\]|\uFE0F/g, '').trim());
  return state && { value, span: { start: offset, end: offset + value.length }, state };
}

function boxState(mark: string): Box['state'] | undefined {
  if (mark === '') return 'open';
  if (mark.length > 2) return statusOf(mark);
  if (/[xXхХ✓✔✅☑]/u.test(mark)) return 'done';
  return mark === '-' ? 'skipped' : 'open';
}

export function readHeading(line: Line): Heading | undefined {
  if (line.kind !== 'text') return undefined;
  const match = HASHES.exec(line.text);
  if (match) {
    const [whole, indent = '', hashes = ''] = match;
    const textStart = line.start + whole.length;
    return { line, level: hashes.length, hashes: located(hashes, line.start + indent.length), textStart };
  }
  if (!line.underlined || readItem(line)) return undefined;
  return { line, level: line.underlined, hashes: located('', line.start), textStart: line.start };
}

export function readItem(line: Line): Item | undefined {
  const match = BULLET.exec(line.text);
  if (!match) return undefined;
  const afterBullet = line.start + match[0].length;
  const box = readBox(line, afterBullet);
  const indent = (match[1] ?? '').replaceAll('\t', '    ').length;
  return { indent, box, textStart: box ? skip(SPACES, line, box.span.end) : afterBullet };
}

export function readCaption(line: Line, start: number): Caption {
  let box = readBox(line, start) ?? readBox(line, skip(/\*\*/y, line, start));
  const textStart = box ? skip(SPACES, line, box.span.end) : start;
  const named = readId(line, textStart);
  let titleStart = named?.separator.span.end ?? textStart;
  if (named && !box) {
    box = readBox(line, titleStart);
    titleStart = box?.span.end ?? titleStart;
  }
  const trailing = named && !box ? readTrailingBox(line, titleStart) : undefined;
  const title = line.text.slice(titleStart - line.start, (trailing?.span.start ?? line.end) - line.start);
  return { ...named, box: box ?? trailing, title: plainTitle(title), textStart };
}

function readId(line: Line, start: number): { id: Located; word?: string; separator: Located } | undefined {
  let offset = skip(DECORATION, line, start);
  const word = matchAt(WORD, line, offset);
  offset += word?.[0].length ?? 0;
  const value = matchAt(ID, line, offset)?.[0];
  if (!value) return undefined;
  const afterId = skip(CLOSING, line, offset + value.length);
  const separator = matchAt(SEPARATOR, line, afterId)?.[0];
  if (separator === undefined || !isId(value, word !== null || separator.trim() !== '')) return undefined;
  return { id: located(value, offset), word: word?.[1], separator: located(separator, afterId) };
}

/** `US-001` is an ID anywhere. `7`, `T12` and `US-ABC` are IDs only where punctuation sets them off. */
function isId(value: string, isSetOff: boolean): boolean {
  if (PREFIXED_ID.test(value)) return isSetOff || /^(?:[A-Z]|us|story|task)/.test(value);
  return isSetOff && SHORT_ID.test(value);
}

/** Finds `✅`, `[x]` or `(done)` at the end of a heading. */
function readTrailingBox(line: Line, titleStart: number): Box | undefined {
  const tailStart = Math.max(titleStart, line.start + line.text.trimEnd().length - 30);
  const tail = line.text.slice(tailStart - line.start).trimEnd();
  const match = TRAILING_BOX.exec(tail);
  if (!match) return undefined;
  return { ...located(match[0], tailStart + match.index), state: match[0] === '[ ]' ? 'open' : 'done' };
}

export function plainTitle(text: string): string {
  let title = text.trim();
  if (title.endsWith('-->') && title.includes('<!--'))
    title = title.slice(0, title.lastIndexOf('<!--')).trimEnd();
  if (title.endsWith('#')) title = title.replace(/(?:^|[ \t])#{1,6}$/, '').trimEnd();
  for (const mark of ['**', '~~']) {
    if (!title.includes(mark)) continue;
    const parts = title.split(mark);
    // A mark without its pair was opened before the ID.
    if (parts.length === 2 || (parts.length === 3 && parts[0] === '')) title = parts.join('').trim();
  }
  return title;
}

const LABEL =
  /(\*\*|__)?([\p{L}][\p{L} _-]{0,30}?)(?:\1)? ?[:：](?:\1)?[ \t]*|(\*\*|__)([\p{L}][\p{L} _-]{0,30})\3[ \t]*$/uy;

/** Reads `**Name:** value`, with or without the stars, and a bold name alone on its line. */
export function readLabel(line: Line, start: number): { name: string; value: Located } | undefined {
  const offset = skip(SPACES, line, start);
  const match = matchAt(LABEL, line, offset);
  if (!match) return undefined;
  const valueStart = offset + match[0].length;
  return { name: match[2] ?? match[4] ?? '', value: located(textFrom(line, valueStart), valueStart) };
}

import type { Span } from '../model';
import { blocksIn } from './blocks';

export interface Line extends Span {
  text: string;
  /** `code` and `hidden` (comments, front matter) lines hold no stories. `indented` may be code or a list. */
  kind: 'text' | 'indented' | 'code' | 'hidden';
  /** The level of a heading that is underlined with `===` or `---`. */
  underlined?: number;
}

export interface Lines {
  lines: Line[];
  /** The index of a line that opens a fence or comment which nothing closes. */
  unclosed?: number;
}

// eslint-disable-next-line no-control-regex
const COLOURED = /^((?:\x1b\[[\d;]*m){0,5})(.*?)(?:\x1b\[[\d;]*m){0,5}$/s;
const FRONT_MATTER_KEY = /^["']?[\w.-]+["']? ?[:=]/;

/** Splits the text into lines, and says which of them Markdown shows as something other than text. */
export function readLines(text: string): Lines {
  const lines = splitLines(text);
  const bodyStart = hideFrontMatter(lines);
  const body = text.slice(lines[bodyStart]?.start ?? text.length);
  let unclosed: number | undefined;
  for (const token of blocksIn(body)) {
    if (!token.map) continue;
    const [from, to] = [token.map[0] + bodyStart, token.map[1] + bodyStart];
    if (lines[from]?.kind === 'hidden') continue;
    if (token.type === 'fence') {
      for (const line of lines.slice(from, to)) line.kind = 'code';
      if (token.depth === 0 && !lines[to - 1]?.text.trim().startsWith(token.markup)) unclosed = from;
    } else if (token.type === 'code_block') {
      for (const line of lines.slice(from, to)) line.kind = 'indented';
    } else if (token.type === 'html_block') {
      unclosed = hideComments(lines, from, to) ?? unclosed;
    } else if (token.type === 'heading_open' && !token.markup.startsWith('#') && to - from === 2) {
      const [heading, underline] = lines.slice(from, to);
      if (heading) heading.underlined = token.markup === '=' ? 1 : 2;
      if (underline) underline.kind = 'hidden';
    }
  }
  return { lines, unclosed };
}

/** Models write a fence inside a Markdown example without lengthening the outer one. This reads it as they mean it, where that closes every fence. */
export function withNestedFences(read: Lines): Lines {
  const open: { marks: string; holdsMarkdown: boolean }[] = [];
  let hasNesting = false;
  const lines = read.lines.map((line): Line => {
    const [, marks, info = ''] = /^\s*(`{3,}|~{3,})([^`]*)$/.exec(line.text) ?? [];
    const [top, name] = [open.at(-1), info.trim()];
    if (marks && (!top || (top.holdsMarkdown && name && marks === top.marks))) {
      hasNesting ||= top !== undefined;
      open.push({ marks, holdsMarkdown: /^(?:markdown|md)$/i.test(name) });
    } else if (top && marks?.startsWith(top.marks) && !name) open.pop();
    return { ...line, kind: (top ?? marks) ? 'code' : line.kind === 'code' ? 'text' : line.kind };
  });
  return (hasNesting as boolean) && open.length === 0 ? { lines } : read;
}

function splitLines(text: string): Line[] {
  const lines: Line[] = [];
  const lineBreak = /\r\n|\n|\r/g;
  for (let start = text.startsWith('\uFEFF') ? 1 : 0; ; start = lineBreak.lastIndex) {
    const end = lineBreak.exec(text)?.index;
    const line: Line = { start, end: end ?? text.length, text: text.slice(start, end), kind: 'text' };
    lines.push(line.text.startsWith('\x1b') ? withoutColour(line) : line);
    if (end === undefined) return lines;
  }
}

/** Text that was saved from a terminal has colour codes around its lines. */
function withoutColour(line: Line): Line {
  const [, before = '', text = ''] = COLOURED.exec(line.text) ?? [];
  const start = line.start + before.length;
  return { ...line, start, end: start + text.length, text };
}

/** Returns the index of the first line after the front matter. */
function hideFrontMatter(lines: Line[]): number {
  const first = lines.findIndex((line) => line.text.trim() !== '');
  const fence = lines[first]?.text.trimEnd();
  if (fence !== '---' && fence !== '+++') return 0;
  const last = lines.findIndex((line, index) => index > first && line.text.trimEnd() === fence);
  // Without a key on its first line, `---` is a rule above the text.
  const opening = lines.slice(first + 1, last).find((line) => /^\s*[^\s#]/.test(line.text));
  if (last < 0 || !FRONT_MATTER_KEY.test(opening?.text ?? '')) return 0;
  for (const line of lines.slice(0, last + 1)) line.kind = 'hidden';
  return last + 1;
}

/** Returns the index of the line on which a comment opens and stays open. */
function hideComments(lines: Line[], from: number, to: number): number | undefined {
  let opened: number | undefined;
  // An HTML block may end at a blank line, but a comment in it runs on.
  for (let index = from; index < to || opened !== undefined; index++) {
    const line = lines[index];
    if (!line) break;
    if (line.text.trimStart().startsWith('<!--')) opened ??= index;
    if (opened !== undefined) line.kind = 'hidden';
    if (line.text.lastIndexOf('-->') > line.text.lastIndexOf('<!--')) opened = undefined;
  }
  return opened;
}

/** Writes a description so that the reader takes it as text and nothing more. */
import { labelMeaning } from './labels';
import type { Line } from './lines';
import { readItem, readLabel } from './syntax';

const FENCE = /^\s*(`{3,}|~{3,})(.*)$/;
/** A heading, fence, comment, conflict marker or underline. */
const BLOCK_START = /^(\s*)(#|```|~~~|<!--|<{7}|[=-]+\s*$)/;
const FIELDS = new Set(['dependsOn', 'priority', 'type', 'specFile', 'humanReview', 'checks', 'status']);

/** Escapes whatever would end the story, hide the next ones, tick it or set one of its fields. */
export function plainTextLines(text: string): string[] {
  if (text.trim() === '') return [];
  const lines = text.trim().split(/\r\n|\n|\r/);
  const fenced = linesInClosedFences(lines);
  return lines.map((line, index) => (fenced.has(index) ? line : escapeLine(line)));
}

function linesInClosedFences(lines: string[]): Set<number> {
  const fenced = new Set<number>();
  let open: { index: number; marks: string } | undefined;
  for (const [index, line] of lines.entries()) {
    const [, marks, rest = ''] = FENCE.exec(line) ?? [];
    if (!marks) continue;
    if (!open) {
      if (!rest.includes('`')) open = { index, marks };
    } else if (marks.startsWith(open.marks) && rest.trim() === '') {
      for (let inside = open.index; inside <= index; inside++) fenced.add(inside);
      open = undefined;
    }
  }
  return fenced;
}

function escapeLine(text: string): string {
  const line: Line = { text, start: 0, end: text.length, kind: 'text' };
  const item = readItem(line);
  if (item?.box) return `${text.slice(0, item.box.span.start)}\\${text.slice(item.box.span.start)}`;
  const label = readLabel(line, item?.textStart ?? 0);
  const isField = FIELDS.has(labelMeaning(label?.name ?? '') ?? '');
  return isField ? text.replace(/[:：]|$/, '\\:') : text.replace(BLOCK_START, '$1\\$2');
}

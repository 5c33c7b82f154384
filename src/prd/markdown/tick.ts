/** Ticks and unticks a Markdown story with the marks that its file uses. */
import type { Box, Prd, Story, TextEdit } from '../model';
import { insertAt } from '../text';
import { inCaseOf, statusOf } from '../vocabulary';

const WORD_BOX = /^\[\s*[a-z][a-z _-]{2,}\]$/i;

export function markdownTickEdits(prd: Prd, story: Story, done: boolean): TextEdit[] {
  const { source } = story;
  if (source.kind === 'json') return [];
  const ownBox = done ? undefined : boxAddedByTick(prd, story);
  const boxes = [source.box, ...story.criteria.map((criterion) => criterion.box)].filter((box) => !!box);
  const edits = boxes
    .filter((box) => (box.state === 'done') !== done)
    .map((box) => (box === ownBox ? removalOf(box, source.textStart) : boxEdit(prd, box, done)));
  const { status } = source;
  if (status && (statusOf(status.value) === 'done') !== done) {
    edits.push({ span: status.span, text: statusWord(prd, status.value, done) });
  }
  if (done && boxes.length === 0 && !status) edits.push(insertAt(source.textStart, '[x] '));
  return edits;
}

/** Left open among plain headings, such a box would turn the file into another dialect. */
function boxAddedByTick(prd: Prd, { source }: Story): Box | undefined {
  if (prd.dialect !== 'criteria-md' || source.kind !== 'heading') return undefined;
  const { box, textStart } = source;
  const hasPlainHeadings = prd.stories.some((other) => other.source.kind === 'heading' && !other.source.box);
  return hasPlainHeadings && box?.value === '[x]' && box.span.end <= textStart ? box : undefined;
}

function removalOf(box: Box, textStart: number): TextEdit {
  return { span: { start: box.span.start, end: textStart }, text: '' };
}

/** Keeps the kind of mark: a checkbox, a word in brackets or an emoji. */
function boxEdit(prd: Prd, { value, span }: Box, done: boolean): TextEdit {
  if (WORD_BOX.test(value)) return { span, text: `[${inCaseOf(value.slice(1), done ? 'done' : 'open')}]` };
  if (!value.startsWith('[')) {
    // No emoji is read as open at the end of a heading, so there the mark goes, with its space.
    const endsLine = /^[ \t]*(?:[\r\n]|$)/.test(prd.text.slice(span.end, span.end + 80));
    const start = prd.text[span.start - 1] === ' ' ? span.start - 1 : span.start;
    if (!done && endsLine) return { span: { start, end: span.end }, text: '' };
    return { span, text: done ? '✅' : '⬜' };
  }
  if (!done) return { span, text: '[ ]' };
  return { span, text: prd.text.includes('[X]') && !prd.text.includes('[x]') ? '[X]' : '[x]' };
}

function statusWord(prd: Prd, current: string, done: boolean): string {
  const used = prd.stories
    .map(({ source }) => (source.kind === 'json' ? undefined : source.status?.value))
    .find((word) => word && statusOf(word) === (done ? 'done' : 'open') && !/progress/i.test(word));
  return used ?? inCaseOf(current, done ? 'done' : 'todo');
}

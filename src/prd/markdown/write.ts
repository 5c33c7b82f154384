import type { Box, Prd, Story, StoryDraft, TextEdit } from '../model';
import { insertAt, lineEnding, oneLine } from '../text';
import { inCaseOf, statusOf } from '../vocabulary';

export function markdownTickEdits(prd: Prd, story: Story, done: boolean): TextEdit[] {
  const { source } = story;
  if (source.kind === 'json') return [];
  const boxes = [source.box, ...story.criteria.map((criterion) => criterion.box)].filter((box) => !!box);
  const edits = boxes.filter((box) => (box.state === 'done') !== done).map((box) => boxEdit(prd, box, done));
  const { status } = source;
  if (status && (statusOf(status.value) === 'done') !== done) {
    edits.push({ span: status.span, text: statusWord(prd, status.value, done) });
  }
  if (done && boxes.length === 0 && !status) edits.push(insertAt(source.textStart, '[x] '));
  return edits;
}

/** Keeps the kind of mark: a checkbox, a word in brackets or an emoji. */
function boxEdit(prd: Prd, { value, span }: Box, done: boolean): TextEdit {
  if (/^\[\s*[a-z][a-z _-]{2,}\]$/i.test(value))
    return { span, text: `[${inCaseOf(value.slice(1), done ? 'done' : 'open')}]` };
  if (!value.startsWith('['))
    return { span, text: done ? '✅' : prd.text.slice(span.end, span.end + 2).trim() ? '⬜' : '[ ]' };
  if (!done) return { span, text: '[ ]' };
  return { span, text: prd.text.includes('[X]') && !prd.text.includes('[x]') ? '[X]' : '[x]' };
}

function statusWord(prd: Prd, current: string, done: boolean): string {
  const used = prd.stories
    .map(({ source }) => (source.kind === 'json' ? undefined : source.status?.value))
    .find((word) => word && statusOf(word) === (done ? 'done' : 'open') && !/progress/i.test(word));
  return used ?? inCaseOf(current, done ? 'done' : 'todo');
}

/** Inserts stories after `anchor`, or at the end of a file that has none. */
export function markdownInsertEdit(prd: Prd, drafts: StoryDraft[], anchor: Story | undefined): TextEdit {
  const text = renderStories(prd, drafts, anchor);
  const eol = lineEnding(prd.text);
  if (anchor) return insertAt(anchor.span.end, (anchor.source.kind === 'task' ? eol : eol + eol) + text);
  const gap = prd.text.trim() === '' ? '' : eol.repeat(/[\r\n]$/.test(prd.text) ? 1 : 2);
  const hasHeading = /^#+ .*stories\s*$/i.test(
    prd.text
      .trimEnd()
      .split(/[\r\n]/)
      .at(-1) ?? '',
  );
  return insertAt(prd.text.length, gap + (hasHeading ? '' : `## User Stories${eol}${eol}`) + text + eol);
}

/** Writes stories in the style of `model`, with the file's line endings. */
export function renderStories(prd: Prd, drafts: StoryDraft[], model: Story | undefined): string {
  const source = model?.source;
  const eol = lineEnding(prd.text);
  if (model && source?.kind === 'task') {
    const bullet = prd.text.slice(model.span.start, source.box.span.start);
    return drafts.flatMap((draft) => taskLines(draft, bullet)).join(eol);
  }
  const hashes = (source?.kind === 'heading' && source.hashes.value) || '###';
  const lead = prd.dialect === 'criteria-md' ? hashes : `${hashes} [ ]`;
  const word =
    model?.idSpan &&
    /(?:user )?(?:story|task|feature) $/i.exec(prd.text.slice(model.span.start, model.idSpan.start));
  return drafts
    .map((draft) => headingLines(draft, `${lead} ${word ? word[0] : ''}`).join(eol))
    .join(eol + eol);
}

function headingLines(draft: StoryDraft, lead: string): string[] {
  const criteria = draft.criteria.map((criterion) => `- [ ] ${oneLine(criterion)}`.trimEnd());
  const paragraphs = [
    [`${lead}${draft.id}: ${oneLine(draft.title)}`],
    textLines(draft.description),
    fieldLines(draft),
    criteria.length > 0 ? ['**Acceptance Criteria:**', ...criteria] : [],
  ];
  return paragraphs
    .filter((lines) => lines.length > 0)
    .flatMap((lines, index) => (index ? ['', ...lines] : lines));
}

function taskLines(draft: StoryDraft, bullet: string): string[] {
  const nested = [
    ...textLines(draft.description).filter((line) => line.trim() !== ''),
    ...fieldLines(draft),
    ...draft.criteria.map((criterion) => `- ${oneLine(criterion)}`),
  ];
  const indent = bullet.replace(/\S/g, ' ');
  const name = draft.id ? `${draft.id}: ` : '';
  return [`${bullet}[ ] ${name}${oneLine(draft.title)}`, ...nested.map((line) => indent + line)];
}

/** Escapes whatever would end the story, or hide the stories after it. */
function textLines(text: string): string[] {
  if (text.trim() === '') return [];
  const lines = text.trim().split(/\r\n|\n|\r/);
  const areFencesClosed = lines.filter((line) => /^\s*(?:```|~~~)/.test(line)).length % 2 === 0;
  let isInFence = false;
  return lines.map((line) => {
    const isFence = areFencesClosed && /^\s*(?:```|~~~)/.test(line);
    if (isFence) isInFence = !isInFence;
    return isFence || isInFence ? line : line.replace(/^(\s*)(#|```|~~~|<!--|<{7}|[=-]+\s*$)/, '$1\\$2');
  });
}

function fieldLines(draft: StoryDraft): string[] {
  const fields = {
    'Depends on': draft.dependsOn.join(', '),
    Priority: draft.priority?.toString(),
    Type: draft.type,
    Spec: draft.specFile && (draft.specFile.includes(' ') ? `\`${draft.specFile}\`` : draft.specFile),
    'Human review': draft.humanReview === 'after' ? 'yes' : draft.humanReview,
    Checks: draft.checks?.map((check) => `\`${check}\``).join(', '),
  };
  return Object.entries(fields).flatMap(([label, value]) => (value ? `**${label}:** ${oneLine(value)}` : []));
}

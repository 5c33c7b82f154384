import { oneLine } from '../../base/text';
import type { Prd, Story, StoryDraft, TextEdit } from '../model';
import { insertAt, lineEnding } from '../text';
import { plainTextLines } from './escape';

const WORD_BEFORE_ID = /(?:user )?(?:story|task|feature|iteration) $/i;

/** Inserts stories after `anchor`, or at the end of a file that has none. */
export function markdownInsertEdit(prd: Prd, drafts: StoryDraft[], anchor: Story | undefined): TextEdit {
  const text = renderStories(prd, drafts, anchor);
  const eol = lineEnding(prd.text);
  if (anchor) return insertAt(anchor.span.end, (anchor.source.kind === 'task' ? eol : eol + eol) + text);
  const gap = prd.text.trim() === '' ? '' : eol.repeat(/[\r\n]$/.test(prd.text) ? 1 : 2);
  const lastLine =
    prd.text
      .trimEnd()
      .split(/[\r\n]/)
      .at(-1) ?? '';
  const hasHeading = /^#+ .*stories$/i.test(lastLine);
  return insertAt(prd.text.length, gap + (hasHeading ? '' : `## User Stories${eol}${eol}`) + text + eol);
}

export function markdownCriterionEdit({ text }: Prd, story: Story, criterion: string): TextEdit {
  const eol = lineEnding(text);
  const last = story.criteria.at(-1);
  const above = text.slice(story.span.start, last?.span.start ?? story.span.start);
  const bullet = /^[ \t]*(?:[-*+]|\d+[.)]) +(?=(?:\[.\] +)?$)/.exec(above.slice(above.search(/.*$/)))?.[0];
  if (!last || !bullet)
    return insertAt(story.span.end, `${eol}${eol}**Acceptance Criteria:**${eol}${eol}- [ ] ${criterion}`);
  // Lines that are indented further still belong to the last criterion.
  const rest = new RegExp(`^.*(?:\\r?\\n[ \\t]{${bullet.search(/\S/) + 1},}\\S.*)*`).exec(
    text.slice(last.span.end, story.span.end),
  );
  return insertAt(
    last.span.end + (rest?.[0].length ?? 0),
    `${eol}${bullet}${last.box ? '[ ] ' : ''}${criterion}`,
  );
}

export function markdownSpecFileEdit(
  { text }: Prd,
  { specFile, headSpan, source }: Story,
  path: string,
): TextEdit {
  if (specFile) return { span: specFile.span, text: path };
  const eol = lineEnding(text);
  const gap = source.kind === 'task' ? eol + ' '.repeat(source.box.span.start - headSpan.start) : eol + eol;
  return insertAt(headSpan.end, `${gap}**Spec:** ${path}`);
}

/** Writes stories in the style of `model`, with the file's line endings. */
export function renderStories(prd: Prd, drafts: StoryDraft[], model: Story | undefined): string {
  const source = model?.source;
  const eol = lineEnding(prd.text);
  if (model && source?.kind === 'task') {
    const bullet = prd.text.slice(model.span.start, source.box.span.start);
    return drafts.flatMap((draft) => taskLines(draft, bullet, prd.workflow?.separator)).join(eol);
  }
  const hashes = (source?.kind === 'heading' && source.hashes.value) || '###';
  const lead = prd.dialect === 'criteria-md' ? hashes : `${hashes} [ ]`;
  const word = model?.idSpan && WORD_BEFORE_ID.exec(prd.text.slice(model.span.start, model.idSpan.start));
  return drafts
    .map((draft) => headingLines(draft, `${lead} ${word ? word[0] : ''}`).join(eol))
    .join(eol + eol);
}

function headingLines(draft: StoryDraft, lead: string): string[] {
  const criteria = draft.criteria.map((criterion) => `- [ ] ${oneLine(criterion)}`.trimEnd());
  const paragraphs = [
    [`${lead}${draft.id}: ${oneLine(draft.title)}`],
    plainTextLines(draft.description),
    ...fieldLines(draft).map((line) => [line]),
    criteria.length > 0 ? ['**Acceptance Criteria:**', '', ...criteria] : [],
  ];
  return paragraphs
    .filter((lines) => lines.length > 0)
    .flatMap((lines, index) => (index ? ['', ...lines] : lines));
}

function taskLines(draft: StoryDraft, bullet: string, separator = ': '): string[] {
  const nested = [
    ...plainTextLines(draft.description).filter((line) => line.trim() !== ''),
    ...fieldLines(draft),
    ...draft.criteria.map((criterion) => `- ${oneLine(criterion)}`),
  ];
  const indent = bullet.replace(/\S/g, ' ');
  const name = draft.id ? draft.id + separator : '';
  return [`${bullet}[ ] ${name}${oneLine(draft.title)}`, ...nested.map((line) => indent + line)];
}

function codeSpan(text: string): string {
  const longestRun = Math.max(0, ...(text.match(/`+/g) ?? []).map((run) => run.length));
  const ticks = '`'.repeat(longestRun + 1);
  return longestRun > 0 ? `${ticks} ${text} ${ticks}` : ticks + text + ticks;
}

export function fieldLines(draft: Omit<StoryDraft, 'id' | 'title' | 'description' | 'criteria'>): string[] {
  const fields = {
    'Depends on': draft.dependsOn.join(', '),
    Priority: draft.priority?.toString(),
    Type: draft.type,
    Spec: draft.specFile && (draft.specFile.includes(' ') ? `\`${draft.specFile}\`` : draft.specFile),
    'Human review': draft.humanReview === 'after' ? 'yes' : draft.humanReview,
    Checks: draft.checks?.map(codeSpan).join(', '),
  };
  return Object.entries(fields).flatMap(([label, value]) => (value ? `**${label}:** ${oneLine(value)}` : []));
}

/** Writes the parts of a story in its place. Every line of the story moves, as it is, into one of them. */
import { plainSpaces, lineEnding } from '../text';
import { criteriaByPart } from '../splitCriteria';
import type { Prd, Story, StoryDraft, TextEdit } from '../model';
import { oneLine } from '../../base/text';
import { type LineRole, rolesOf } from './body';
import { plainTextLines } from './escape';
import { readLines } from './lines';
import { fieldLines } from './write';

/** The first part keeps all but the criteria, which go where the parts name them, and the checks, which go last. */
export function markdownSplitEdit(prd: Prd, story: Story, parts: readonly StoryDraft[]): TextEdit {
  const { text } = prd;
  const body = readLines(plainSpaces(text)).lines.filter(
    ({ start }) => start > story.headSpan.end && start <= story.span.end,
  );
  const roles = rolesOf(story, body);
  const linesOf = (role: LineRole): string[] =>
    body.flatMap(({ start, end }, index) => (roles[index] === role ? text.slice(start, end) : []));
  const isTask = story.source.kind === 'task';
  const firstCriterion = linesOf(0)[0] ?? '';
  const indent =
    story.source.kind === 'task' ? ' '.repeat(story.source.box.span.start - story.span.start) : '';
  const bullet = /^\s*[-*+] (?=\S)/.exec(firstCriterion)?.[0] ?? `${indent}- `;
  const box = isTask && !story.criteria[0]?.box ? '' : '[ ] ';
  const owners = criteriaByPart(story, parts);

  const blocks = parts.map((part, index) => {
    const isFirst = index === 0;
    const criteria = (owners[index] ?? []).flatMap((each) =>
      typeof each === 'number' ? linesOf(each) : `${bullet}${box}${oneLine(each)}`,
    );
    const ownLabel = linesOf('criteria-label');
    const label =
      ownLabel.length > 0
        ? ownLabel.slice(0, isFirst ? undefined : 1)
        : isTask
          ? []
          : ['**Acceptance Criteria:**'];
    const inherited = story.dependsOn.map((each) => each.story?.id ?? each.value);
    const fields = isFirst
      ? fieldLines({
          dependsOn: part.dependsOn.filter((id) => !inherited.includes(id)),
          type: story.type ? undefined : part.type,
        })
      : fieldLines({ ...part, checks: undefined });
    const indented = (lines: string[]): string[] => lines.map((line) => line && indent + line);
    const own = [indented(plainTextLines(part.description)), ...fields.map((line) => indented([line]))];
    const moved = [
      isFirst ? withoutGaps(linesOf('other')) : [],
      index === parts.length - 1 ? linesOf('checks') : [],
    ];
    const listed = criteria.length > 0 || (isFirst && ownLabel.length > 0) ? [label, criteria] : [];
    // Under a task, a label of the author's would end the list of criteria.
    const paragraphs = isTask ? [...own, ...listed, ...moved] : [...own, ...moved, ...listed];
    const all = [[headOf(prd, story, part, isFirst)], ...paragraphs].filter((lines) => lines.length > 0);
    return all.map((lines) => lines.join('\n')).join(isTask ? '\n' : '\n\n');
  });
  return { span: story.span, text: blocks.join(isTask ? '\n' : '\n\n').replaceAll('\n', lineEnding(text)) };
}

/** Without the blank lines at its ends, and those that other lines have left behind. */
function withoutGaps(lines: readonly string[]): string[] {
  const text = lines.join('\n').replace(/^\s*\n|\s+$/g, '');
  return text ? [/```|~~~/.test(text) ? text : text.replace(/\n{3,}/g, '\n\n')] : [];
}

/** The story's own first line, with another ID and title. What follows the title stays with the first part. */
function headOf(
  { text }: Prd,
  { headSpan, idSpan, title, source }: Story,
  part: StoryDraft,
  isFirst: boolean,
): string {
  const textStart = source.kind === 'json' ? headSpan.start : source.textStart;
  const afterId = idSpan?.end ?? textStart;
  const at = plainSpaces(text.slice(afterId, headSpan.end)).indexOf(title);
  const lead = text.slice(headSpan.start, idSpan?.start ?? textStart) + (idSpan ? part.id : '');
  const separator = at >= 0 && title ? text.slice(afterId, afterId + at) : idSpan ? ': ' : '';
  const rest = at >= 0 ? text.slice(afterId + at + title.length, headSpan.end) : '';
  const hasUnderline = source.kind === 'heading' && source.hashes.value === '';
  return `${hasUnderline ? '## ' : ''}${lead}${separator}${oneLine(part.title)}${isFirst ? rest : (/^[*_~`]*/.exec(rest)?.[0] ?? '')}`;
}

import { count } from '../../base/text';
import { findConflict } from '../conflicts';
import { prefixOf } from '../ids';
import { LimitError, MAX_STORIES, TOO_MANY } from '../limits';
import { type Dialect, emptyPrd, type Prd, type Story } from '../model';
import { plainSpaces } from '../text';
import { nameGroups } from './groups';
import { isPlainlyStory, readSections, type Section, storySections } from './headings';
import { LOOKALIKE_PREFIXES } from './labels';
import type { Lines } from './lines';
import { type Line, readLines } from './lines';
import type { Page } from './page';
import { readPreamble } from './preamble';
import { headingStory, taskStory } from './story';
import { readCaption, readHeading, readItem } from './syntax';
import { findTasks, type Task } from './tasks';
import { unreadWork } from './unreadWork';

/** `readTasks` finds the stories by a workflow's rules. Where it finds none, the file is read as a PRD. */
export function readMarkdown(
  text: string,
  readTasks?: (page: Page) => Story[],
  adjust = (lines: Lines): Lines => lines,
): Prd {
  refuseTooManyStories(text);
  const prd = emptyPrd(text, 'markdown');
  const { lines, unclosed } = adjust(readLines(plainSpaces(text)));
  const sections = readSections(lines);
  const page = { prd, lines, sections };

  prd.stories = readTasks?.(page) ?? [];
  const isByWorkflow = prd.stories.length > 0;
  if (!isByWorkflow) prd.stories = headingStories(page);

  const isInStory = linesIn(prd.stories, lines);
  let tasks = findTasks(lines, sections, isInStory);
  if (!isByWorkflow) readListedStories(prd, tasks);
  if (prd.stories.length === 0) {
    prd.stories = tasks.filter((task) => !task.isExcluded).map((task) => taskStory(task, prd));
    tasks = tasks.filter((task) => task.isExcluded);
  }
  prd.dialect = dialectOf(prd.stories);
  nameGroups(prd.stories, sections);
  prd.findings = prd.findings.concat(unreadWork(page, tasks));
  readPreamble(
    prd,
    lines,
    sections.filter((section) => !isInStory(section.index)),
  );
  if (prd.stories.length === 0) prd.instead = { message: describeInstead(lines, sections, tasks) };

  const codeLineStarts = new Set(lines.filter(({ kind }) => kind === 'code').map(({ start }) => start));
  const conflict = findConflict(text, (lineStart) => codeLineStarts.has(lineStart));
  if (conflict) prd.findings.push(conflict);
  if (unclosed !== undefined) reportHiddenStories(prd, lines.slice(unclosed));
  return prd;
}

function headingStories({ prd, lines, sections }: Page): Story[] {
  const headings = storySections(sections, lines);
  if (headings.length > MAX_STORIES) throw new LimitError(TOO_MANY);
  return headings.map((section, position) => {
    const end = Math.min(section.end, headings[position + 1]?.index ?? lines.length);
    return headingStory(section, lines.slice(section.index + 1, end), prd);
  });
}

/** Says by a line's index whether it is part of one of the stories. */
function linesIn(stories: readonly Story[], lines: readonly Line[]): (index: number) => boolean {
  let next = 0;
  const inStory = lines.map(({ start }) => {
    while ((stories[next]?.span.end ?? Infinity) < start) next++;
    return start >= (stories[next]?.span.start ?? Infinity);
  });
  return (index) => inStory[index] === true;
}

/** A count of likely lines refuses a huge file long before a full read could. */
function refuseTooManyStories(text: string): void {
  if (text.length < MAX_STORIES * 6) return;
  const headings = text.match(/^#{1,6} ?(?:\[[ xX]?\]|US-?\d|Story \d)/gm)?.length ?? 0;
  const isTaskList = headings === 0 && !/^#{1,6} +\S*\d/m.test(text);
  const likely = isTaskList ? (text.match(/^[-*+] \[[ xX]\]/gm)?.length ?? 0) : headings;
  // Where some may be examples in fences or comments, a near miss is left to the full read.
  const margin = headings > 0 && !/```|~~~|<!--/.test(text) ? 1 : 1.1;
  if (likely > MAX_STORIES * margin) throw new LimitError(TOO_MANY);
}

function readListedStories(prd: Prd, tasks: Task[]): void {
  const headingIds = new Set(prd.stories.map((story) => story.id.toUpperCase()));
  const prefixes = new Set(['US', ...prd.stories.map((story) => prefixOf(story.id))]);
  for (const { caption, box, line, isExcluded } of tasks) {
    const { id } = caption;
    if (!id || !/^[a-z]+-\d+$/i.test(id.value) || headingIds.has(id.value.toUpperCase())) continue;
    const prefix = prefixOf(id.value);
    const isStoryId = prefixes.has(prefix) || (headingIds.size === 0 && !LOOKALIKE_PREFIXES.has(prefix));
    if (isStoryId && !isExcluded)
      prd.listedStories.push({ id, box, line: { start: line.start, end: line.end } });
  }
}

function dialectOf(stories: Story[]): Dialect {
  if (stories[0]?.source.kind === 'task') return 'checklist-md';
  const headings = stories.flatMap(({ source, criteria }) =>
    source.kind === 'heading' ? { ...source, criteria } : [],
  );
  const boxed = headings.filter(({ box }) => box?.value.startsWith('['));
  // Under plain headings, Ralph itself puts a box on a done story that has no other box to tick.
  const areAllRalphs = boxed.every(
    ({ box, criteria }) => box?.value === '[x]' && !criteria.some((each) => each.box),
  );
  const isStandard = boxed.length === headings.length && boxed.every(({ hashes }) => hashes.value === '###');
  return areAllRalphs && !isStandard ? 'criteria-md' : 'checkbox-md';
}

function describeInstead(lines: Line[], sections: Section[], tasks: Task[]): string {
  if (tasks.length > 0)
    return `${count(tasks.length, 'checkbox', 'checkboxes')} under headings that list no work, such as Success Criteria`;
  if (lines.some((line) => line.kind === 'text' && /^[✅☑✔⬜☐]/u.test(line.text))) {
    return 'lines that start with an emoji where a task starts with "- [ ]"';
  }
  if (lines.every((line) => line.text.trim() === '')) return 'an empty file';
  return sections.length > 0 ? `prose under ${count(sections.length, 'heading')}` : 'prose';
}

function reportHiddenStories(prd: Prd, [opening, ...hidden]: Line[]): void {
  const hidesStory = hidden.some((line) => {
    const heading = readHeading({ ...line, kind: 'text' });
    if (heading) return isPlainlyStory(readCaption(line, heading.textStart));
    return prd.dialect === 'checklist-md' && readItem(line)?.box !== undefined;
  });
  if (!opening || !hidesStory) return;
  const block = opening.kind === 'code' ? 'code fence' : 'comment';
  prd.findings.push({
    rule: 'unclosed-block',
    span: { start: opening.start, end: opening.end },
    message: `This ${block} is never closed, so it hides the stories below it. Close it.`,
  });
}

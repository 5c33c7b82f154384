/** The plans of ralphex and superpowers: a heading for each task, with or without boxes under it. */
import { withNestedFences } from '../markdown/lines';
import type { Page } from '../markdown/page';
import { readMarkdown } from '../markdown/read';
import { headingStory } from '../markdown/story';
import { located, plainTitle, textFrom } from '../markdown/syntax';
import type { Story } from '../model';
import { inFileOrder } from './tasks';
import { joinTestFirst } from './testFirst';
import type { Workflow } from './workflow';

const HEADING =
  /^(?:\[[ xX]\] |✅ )?(?:\*\*)?(Task|Iteration) (\d{1,4}(?:\.\d{1,4})*[a-z]?)(?:\*\*)?(?: ?[:：.)]| [-–—]|$) */i;

function readTasks({ prd, lines, sections }: Page): Story[] {
  const headings = sections.flatMap((section) => {
    const match = HEADING.exec(textFrom(section.line, section.textStart));
    return match ? { section, match } : [];
  });
  const stories = headings.flatMap(({ section, match: [lead, word = '', number = ''] }, index) => {
    const next = headings[index + 1]?.section.index ?? lines.length;
    const id = located(number, section.textStart + lead.indexOf(number));
    const title = section.caption.id
      ? section.caption.title
      : plainTitle(textFrom(section.line, section.textStart + lead.length));
    const body = lines.slice(section.index + 1, Math.min(section.end, next));
    const story = headingStory({ ...section, caption: { ...section.caption, id, word, title } }, body, {
      ...prd,
      findings: [],
    });
    story.criteria = story.criteria.filter(({ box }) => box);
    Object.assign(story, { priority: undefined, dependsOn: [], specFile: undefined });
    const isOnlyGroup =
      headings[index + 1]?.match[2]?.startsWith(`${number}.`) &&
      next < section.end &&
      story.criteria.length === 0;
    return isOnlyGroup ? [] : story;
  });
  return inFileOrder(stories);
}

export const taskPlan: Workflow = {
  name: 'Plan',
  location: /^docs\/(?:superpowers\/)?plans\/[^/]+\.md$/i,
  isList: ({ stories }) => stories[0]?.stage !== undefined,
  read: (text) => joinTestFirst(readMarkdown(text, readTasks, withNestedFences)),
  resembles: ({ format, text, stories }) =>
    format === 'markdown' &&
    /^#{2,4} (?:\[x\] )?(?:Task|Iteration) 1:/m.test(text) &&
    stories.every(
      ({ source, headSpan }) =>
        source.kind === 'task' || /(?:Task|Iteration) \d/.test(text.slice(headSpan.start, headSpan.end)),
    ),
};

import type { Line } from '../markdown/lines';
import type { Page } from '../markdown/page';
import { readMarkdown } from '../markdown/read';
import { textFrom } from '../markdown/syntax';
import type { Task } from '../markdown/tasks';
import { findTasks } from '../markdown/tasks';
import type { Box, Criterion, ListChoices, Story } from '../model';
import { inFileOrder, markOptional, mostTasksStart, workflowTask } from './tasks';
import { joinTestFirst } from './testFirst';
import type { Workflow } from './workflow';

const NUMBER = /^(?:\\?\* *)?(?:\*\*)?(\d{1,4}(?:\.\d{1,4})*[a-z]?)\.?(?:\*\*)?(?: +|$)/;
const STAR = /^(?:\\?\*(?!\*)| \\?\* )/;

/** A task with its children is one story. Kiro does not always indent them. */
function readTasks(page: Page, choices: ListChoices): Story[] {
  const numberOf = ({ line, caption }: Task): string | undefined =>
    NUMBER.exec(textFrom(line, caption.textStart))?.[1];
  const families: { parent: Task; lines: Line[] }[] = [];
  for (const task of findTasks(page.lines, page.sections, () => false)) {
    const family = families.at(-1);
    const [number, above] = [numberOf(task), family && numberOf(family.parent)];
    if (family && above && number?.startsWith(`${above}.`)) family.lines.push(task.line, ...task.body);
    else if (number !== undefined || !task.isExcluded) families.push({ parent: task, lines: [...task.body] });
  }

  const isStarred = (box: Box | undefined): boolean =>
    !!box && STAR.test(page.prd.text.slice(box.span.end, box.span.end + 4));
  return inFileOrder(
    families.map(({ parent, lines }) => {
      const story = workflowTask({ ...parent, body: lines }, page, NUMBER);
      // "[-]" means in progress.
      story.skipped = false;
      const isOpenOption = ({ box }: Criterion): boolean => isStarred(box) && box?.state !== 'done';
      if (choices.optional) story.done &&= !story.criteria.some(isOpenOption);
      else story.criteria = story.criteria.filter((criterion) => !isOpenOption(criterion));
      for (const criterion of story.criteria) {
        if (criterion.box?.state === 'skipped') criterion.box.state = 'open';
        if (isStarred(criterion.box)) criterion.text = criterion.text.replace(/^\\?\* */, '');
      }
      if (isStarred(parent.box)) markOptional(story, choices);
      return story;
    }),
  );
}

export const kiro: Workflow = {
  name: 'Kiro',
  location: /^\.kiro\/specs\/[^/]+\/tasks\.md$/i,
  separator: '. ',
  companions: ['requirements.md', 'bugfix.md', 'design.md', '../../steering'],
  ownFiles: ['.config.kiro'],
  read: (text, choices) => joinTestFirst(readMarkdown(text, (page) => readTasks(page, choices))),
  // Numbers that start again under each heading are no IDs.
  resembles: (prd) => mostTasksStart(prd, NUMBER) && prd.text.match(/^[-*] \[.\] 1\. /gm)?.length === 1,
};

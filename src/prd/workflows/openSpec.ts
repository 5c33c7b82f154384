import type { Line } from '../markdown/lines';
import type { Page } from '../markdown/page';
import { readMarkdown } from '../markdown/read';
import type { Task } from '../markdown/tasks';
import { findTasks } from '../markdown/tasks';
import type { Story } from '../model';
import { inFileOrder, mostTasksStart, workflowTask } from './tasks';
import { joinTestFirst } from './testFirst';
import type { Workflow } from './workflow';

// OpenSpec's own count goes by this alone: at any depth, under any heading, and even in a fence.
const TASK_LINE = /^\s*(?:[-*+]|\d{1,9}[.)])\s*\[\s*\S?\s*\](?![([])/;
// It takes any mark but an x for open.
const OTHER_MARK = /^([^[]*\[\s*)[^\s\]xX]/;
const NUMBER = /^(?:\*\*)?(\d{1,4}[a-z]?(?:\.\d{1,4}[a-z]?)+)\.?(?:\*\*)?:?(?: +|$)/;

function readTasks(page: Page): Story[] {
  const isTask = ({ line }: Pick<Task, 'line'>): boolean => TASK_LINE.test(line.text);
  const lines = page.lines.map((line): Line =>
    isTask({ line }) ? { ...line, kind: 'text', text: line.text.replace(OTHER_MARK, '$1~') } : line,
  );
  const tasks = findTasks(lines, page.sections, () => false, isTask).filter(isTask);
  const stories = tasks.map((task) => workflowTask(task, page, NUMBER));

  // A task that has others indented under it only sums them up.
  const indents = tasks.map(({ line }) => line.text.search(/\S/));
  stories.forEach((story, index) => {
    let end = index + 1;
    while ((indents[end] ?? 0) > (indents[index] ?? 0) + 1) end++;
    if (end > index + 1) story.builtWith = stories.slice(index + 1, end);
  });
  return inFileOrder(stories);
}

export const openSpec: Workflow = {
  name: 'OpenSpec',
  location: /^openspec\/changes\/[^/]+\/tasks\.md$/i,
  separator: ' ',
  companions: ['proposal.md', 'design.md', 'specs', '../../project.md'],
  ownFiles: ['.openspec.yaml'],
  read: (text) => joinTestFirst(readMarkdown(text, readTasks)),
  resembles: (prd) => mostTasksStart(prd, NUMBER) && /^\uFEFF?## \d+\. /m.test(prd.text),
};

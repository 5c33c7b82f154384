import type { Page } from '../markdown/page';
import { readMarkdown } from '../markdown/read';
import { located, textFrom } from '../markdown/syntax';
import type { Task } from '../markdown/tasks';
import { findTasks } from '../markdown/tasks';
import type { Story } from '../model';
import { inFileOrder, mostTasksStart, workflowTask } from './tasks';
import { joinTestFirst } from './testFirst';
import type { Workflow } from './workflow';

const ID = /^(?:\*\*|~~)?(?:\[P\] *)?\[?(T\d{1,5}(?:[.-]?[a-z]\d?|[.-]\d+)?)\b\]?(?:\*\*)?[:.]? */;
const LEADING_MARKS = /^(?:\[(?:P|US\d+\w?)\] *)+/;

function readTasks(page: Page): Story[] {
  const { text } = page.prd;
  const hasId = ({ line, caption }: Pick<Task, 'line' | 'caption'>): boolean =>
    ID.test(textFrom(line, caption.textStart));
  const stories = findTasks(page.lines, page.sections, () => false, hasId)
    .filter(hasId)
    .map((task) => {
      const story = workflowTask(task, page, ID);
      story.title = story.title.replace(LEADING_MARKS, '');
      const aside = /\bdepends? on\b[^()]*/i.exec(task.line.text);
      for (const id of aside?.[0].matchAll(/\bT\d+[a-z]?\b/g) ?? [])
        story.dependsOn.push(located(id[0], task.line.start + (aside?.index ?? 0) + id.index));
      return story;
    });
  const isParallel = ({ headSpan }: Story): boolean =>
    /^.{0,40}?\[P\]/.test(text.slice(headSpan.start, headSpan.end));
  return inFileOrder(
    stories,
    (story, before) =>
      isParallel(story) && isParallel(before) && !/^#/m.test(text.slice(before.span.end, story.span.start)),
  );
}

export const specKit: Workflow = {
  name: 'Spec Kit',
  location: /^specs\/[^/]+\/tasks\.md$/i,
  separator: ' ',
  companions: [
    'plan.md',
    'spec.md',
    'data-model.md',
    'contracts',
    'research.md',
    'quickstart.md',
    'checklists',
    '../../.specify/memory/constitution.md',
    '../../memory/constitution.md',
  ],
  ownFiles: ['../../.specify/feature.json'],
  read: (text) => joinTestFirst(readMarkdown(text, readTasks), true),
  resembles: (prd) => mostTasksStart(prd, /^T\d{3} /),
};

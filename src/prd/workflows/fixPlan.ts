/** The lists that shell loops keep: boxes by priority, with no IDs. */
import { headingsAbove } from '../markdown/headings';
import { readMarkdown } from '../markdown/read';
import { findTasks } from '../markdown/tasks';
import type { ListChoices, Prd } from '../model';
import { markOptional, workflowTask } from './tasks';
import type { Workflow } from './workflow';

const OPTIONAL_SECTION = /^\W*(?:optional|future(?: enhancements)?|nice[- ]to[- ]have)\W*$/i;

function read(text: string, choices: ListChoices): Prd {
  return readMarkdown(text, (page) =>
    findTasks(page.lines, page.sections, () => false).flatMap((task) => {
      const isOptional = headingsAbove(task.section).some((name) => OPTIONAL_SECTION.test(name));
      // An indented box is a criterion of whatever stands above it.
      if ((task.isExcluded && !isOptional) || /^(?: {2}|\t)/.test(task.line.text)) return [];
      const story = workflowTask(task, page);
      if (isOptional) markOptional(story, choices);
      return story;
    }),
  );
}

export const fixPlan: readonly Workflow[] = [
  { name: 'Fix plan', location: /^(?:\.ralph\/|@)?fix_plan\.md$/i, companions: ['specs', 'AGENT.md'], read },
  { name: 'Implementation plan', location: /^IMPLEMENTATION_PLAN\.md$/i, companions: ['specs'], read },
];

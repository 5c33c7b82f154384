/** What the Markdown task lists share. */
import type { Page } from '../markdown/page';
import { taskStory } from '../markdown/story';
import { located, plainTitle, textFrom } from '../markdown/syntax';
import type { Task } from '../markdown/tasks';
import type { ListChoices, Prd, Story } from '../model';

/** Reads a box as a workflow's task. `id` matches from the start of its text, and its first group is the ID. */
export function workflowTask(task: Task, { prd }: Page, id?: RegExp): Story {
  // Ralph's own labels, such as "Status:", are plain words here.
  const story = taskStory(task, { ...prd, findings: [] });
  story.source = { kind: 'task', box: task.box, textStart: task.caption.textStart };
  story.priority = undefined;

  const { line, caption } = task;
  const match = id?.exec(textFrom(line, caption.textStart));
  if (!match?.[1]) return story;
  if (!story.idSpan) story.textWithId = [story.title, story.description, story.criteria[0]?.text];
  story.id = match[1];
  story.idSpan = located(match[1], caption.textStart + match[0].indexOf(match[1])).span;
  story.title = plainTitle(textFrom(line, caption.textStart + match[0].length));
  story.dependsOn = [];
  return story;
}

export function markOptional(story: Story, { optional }: ListChoices): void {
  story.isOptional = true;
  story.skipped ||= !optional && !story.done;
}

/** Gives each task a stage of its own, unless it may overlap with the one before. A repeated ID gets a letter. */
export function inFileOrder(
  stories: Story[],
  overlaps: (story: Story, before: Story) => boolean = () => false,
): Story[] {
  const seen = new Map<string, number>();
  stories.forEach((story, index) => {
    const before = stories[index - 1];
    story.stage = before && overlaps(story, before) ? before.stage : index;
    if (!story.idSpan) return;
    const repeats = seen.get(story.id) ?? 0;
    seen.set(story.id, repeats + 1);
    if (repeats > 0) story.id += repeats < 26 ? (repeats + 10).toString(36) : `-${repeats}`;
  });
  return stories;
}

/** Most of a plain list's tasks start like this. */
export function mostTasksStart({ text, dialect, stories }: Prd, start: RegExp): boolean {
  const fitting = stories.filter(
    ({ source, headSpan }) =>
      source.kind === 'task' && start.test(text.slice(source.textStart, headSpan.end)),
  );
  return dialect === 'checklist-md' && fitting.length > stories.length / 2;
}

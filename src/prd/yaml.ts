/** Minimal edits to a task list in YAML. */
import { parseDocument } from 'yaml';
import { RalphError } from '../base/errors';
import type { Prd, Story, StoryDraft, TextEdit } from './model';
import { insertAt, lineEnding } from './text';

/** A line break, and the spaces that lead up to the task's first key. */
function newLineOf({ text }: Prd, { span }: Story): string {
  return (
    lineEnding(text) +
    ' '.repeat(/.*$/.exec(text.slice(Math.max(0, span.start - 200), span.start))?.[0].length ?? 0)
  );
}

export function yamlTickEdits(prd: Prd, story: Story, done: boolean): TextEdit[] {
  if (story.source.kind !== 'task' || story.done === done) return [];
  const { span, value } = story.source.box;
  const word = String(done);
  if (value) return [{ span, text: word }];
  if (/completed:\s*$/.test(prd.text.slice(story.span.start, span.start)))
    return [{ span, text: ` ${word}` }];
  return [
    { span, text: `${prd.text[story.span.start] === '{' ? ', ' : newLineOf(prd, story)}completed: ${word}` },
  ];
}

/** The first starts where a task's first key stands. */
function yamlTasks(prd: Prd, drafts: StoryDraft[], model: Story): string {
  const newLine = newLineOf(prd, model);
  const tasks = drafts.map(({ title, description, criteria }) => {
    const details = [description, ...criteria.map((criterion) => `- ${criterion}`)].join('\n').trim();
    const fields = Object.entries({ title, description: details || undefined, completed: false });
    return fields
      .flatMap(([key, value]) => (value === undefined ? [] : `${key}: ${JSON.stringify(value)}`))
      .join(newLine);
  });
  return tasks.join(`${newLine.slice(0, -2)}- `);
}

export function yamlInsertEdit(prd: Prd, drafts: StoryDraft[], anchor: Story | undefined): TextEdit {
  if (!anchor) throw new RalphError('Write the first task of a YAML list by hand, under "tasks:".');
  return insertAt(
    anchor.span.end,
    `${newLineOf(prd, anchor).slice(0, -2)}- ${yamlTasks(prd, drafts, anchor)}`,
  );
}

/** Each part is a copy of the task, with its comments and other keys. */
export function yamlSplitEdit(prd: Prd, story: Story, parts: readonly StoryDraft[]): TextEdit {
  const newLine = newLineOf(prd, story);
  const source = prd.text.slice(story.span.start, story.span.end).replaceAll(newLine, '\n');
  const copies = parts.map(({ title, description, criteria }) => {
    const task = parseDocument(source);
    const details = [description, ...criteria.map((criterion) => `- ${criterion}`)].join('\n').trim();
    task.set('title', title);
    if (details || task.has('description')) task.set('description', details);
    return task.toString({ lineWidth: 0 }).trimEnd().replaceAll('\n', newLine);
  });
  return { span: story.span, text: copies.join(`${newLine.slice(0, -2)}- `) };
}

/** The story itself, for a prompt. */
import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { fenced } from '../../../agents/promptText';
import { RalphError } from '../../../base/errors';
import type { Story } from '../../../prd/model';
import { readDocument } from '../../../workspace/files';
import { locateSpec } from '../../../workspace/specs';
import type { PromptInput } from './input';

const LARGEST_SPEC = 1024 * 1024;

/** As its author wrote it, with every key and line that Ralph does not know. */
export function storyBlock(input: PromptInput): string {
  const { batch } = input.story;
  if (!batch) return blockOf(input, input.story);
  const lead = `These ${batch.length} tasks are one story. Do all of them, in this order. The checks have to pass only at the end, so a test may fail in between.`;
  return [lead, ...batch.map((story) => blockOf(input, story))].join('\n\n');
}

function blockOf({ prd, project, place, paths }: PromptInput, story: Story): string {
  const source = prd.text.slice(story.span.start, story.span.end).replace(/\r\n?/g, '\n');
  const parts = [prd.dialect === 'json' || source === '' ? storyFromFields(story, source) : source];
  if (prd.workflow && story.source.kind === 'task') {
    if (story.criteria.some(({ box }) => box?.state === 'done'))
      parts.push('Its ticked subtasks are done already.');
    if (/\n.*\[ \] ?\\?\*(?!\*)/.test(source))
      parts.push(
        `A star after a box marks an optional subtask. ${prd.options.optional ? 'Build those too.' : 'Leave those out.'}`,
      );
  }
  if (story.specFile) {
    // The PRD may be outside the worktree.
    const places = [{ ...project, ...place }, project].map((where) =>
      locateSpec(where, resolve(where.root, paths.prd), story.specFile?.value ?? ''),
    );
    const path = places.find(({ state }) => state === 'found')?.path;
    if (path && statSync(path).size > LARGEST_SPEC)
      throw new RalphError(`${story.specFile.value} is over 1 MB, which no agent could use. Shorten it.`);
    if (path) parts.push(`## The story's spec, from ${story.specFile.value}`, readDocument(path) ?? '');
  }
  return parts.filter(Boolean).join('\n\n');
}

function storyFromFields(story: Story, source: string): string {
  const list = (heading: string, items: string[]): string =>
    items.length > 0 ? `${heading}\n${items.map((item) => `- ${item}`).join('\n')}` : '';
  const shown = story.source.kind === 'json' ? story.source.fields : {};
  const known = new Set(Object.values(shown).map(({ key }) => key));
  const keys =
    story.source.kind === 'json'
      ? (story.source.node.children ?? []).map((each) => each.children?.[0]?.value as string)
      : [];
  return [
    `## ${story.id}: ${story.title}`,
    story.description === story.title ? '' : story.description,
    list(
      'Acceptance criteria:',
      story.criteria.map(({ text }) => text),
    ),
    list('Spec:', story.spec),
    story.notes ? `Notes: ${story.notes}` : '',
    keys.some((key) => !known.has(key)) ? `The story in full:\n${fenced(source, 'json')}` : '',
  ]
    .filter(Boolean)
    .join('\n\n');
}

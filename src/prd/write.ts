/** Every change that Ralph makes to a PRD, as minimal edits in the file's own dialect. */
import { RalphError } from '../base/errors';
import { findAgain, isSameStory } from './ids';
import { jsonRedirectEdit, jsonSpecFileEdit, jsonSplitEdit } from './json/reshape';
import { jsonTickEdits, type Proof, proofEdits, proofIn, recordsProof } from './json/tick';
import { jsonCriterionEdit, jsonInsertEdit } from './json/write';
import { markdownSplitEdit } from './markdown/split';
import { markdownTickEdits } from './markdown/tick';
import { markdownCriterionEdit, markdownInsertEdit, markdownSpecFileEdit } from './markdown/write';
import type { Prd, Story, StoryDraft, TextEdit } from './model';
import { applyEdits } from './text';
import { yamlInsertEdit, yamlSplitEdit, yamlTickEdits } from './yaml';

export { noteEdits, recordsProof, type Proof } from './json/tick';

export function tickEdits(prd: Prd, story: Story, proof?: Proof): TextEdit[] {
  if (prd.format === 'yaml') return yamlTickEdits(prd, story, true);
  if (prd.dialect !== 'json') return markdownTickEdits(prd, story, true);
  return [...jsonTickEdits(prd, story, true), ...(proof ? proofEdits(prd, story, proof) : [])];
}

export function untickEdits(prd: Prd, story: Story): TextEdit[] {
  if (prd.format === 'yaml') return yamlTickEdits(prd, story, false);
  if (prd.dialect !== 'json') return markdownTickEdits(prd, story, false);
  return [
    ...jsonTickEdits(prd, story, false),
    ...(recordsProof(prd) ? proofEdits(prd, story, undefined) : []),
  ];
}

/** The text of `prd`, with these of its stories pending again. */
export function withoutTicks(prd: Prd, stories: readonly Story[]): string {
  return applyEdits(
    prd.text,
    stories.flatMap((story) => untickEdits(prd, story)),
  );
}

/** The text of `prd`, with every story ticked that is done in `other`. */
export function withTicksOf(prd: Prd, other: Prd): string {
  const edits = new Map<Story, TextEdit[]>();
  for (const done of other.stories.filter((story) => story.done)) {
    const story = findAgain(done, prd);
    if (story && !story.done && isSameStory(done, story))
      edits.set(story, tickEdits(prd, story, proofIn(done)));
  }
  return applyEdits(prd.text, [...edits.values()].flat());
}

/** Inserts stories after `anchor`, by default after the last one. */
export function insertEdit(prd: Prd, drafts: StoryDraft[], anchor = prd.stories.at(-1)): TextEdit {
  if (prd.format === 'yaml') return yamlInsertEdit(prd, drafts, anchor);
  return prd.dialect === 'json'
    ? jsonInsertEdit(prd, drafts, anchor)
    : markdownInsertEdit(prd, drafts, anchor);
}

/** Undefined where the story's criteria have a shape that one more line would not fit. */
export function addCriterionEdit(prd: Prd, story: Story, criterion: string): TextEdit | undefined {
  return (prd.dialect === 'json' ? jsonCriterionEdit : markdownCriterionEdit)(prd, story, criterion);
}

/** Writes a story's parts in its place. */
export function splitEdit(prd: Prd, story: Story, parts: StoryDraft[]): TextEdit {
  if (story.source.kind === 'json') return jsonSplitEdit(prd, story, story.source, parts);
  return (prd.format === 'yaml' ? yamlSplitEdit : markdownSplitEdit)(prd, story, parts);
}

/** Makes whatever depends on `target` depend on these stories instead. */
export function redirectEdits(prd: Prd, target: Story, ids: string[]): TextEdit[] {
  return prd.stories.flatMap(({ source, dependsOn }) =>
    dependsOn
      .filter(({ story }) => story === target)
      .map(({ span }) =>
        source.kind === 'json' ? jsonRedirectEdit(prd, source, span, ids) : { span, text: ids.join(', ') },
      ),
  );
}

export function specFileEdit(prd: Prd, story: Story, path: string): TextEdit {
  if (prd.format === 'yaml')
    throw new RalphError('A task in YAML cannot link a spec. Name the file in its description.');
  return story.source.kind === 'json'
    ? jsonSpecFileEdit(prd, story.source, path)
    : markdownSpecFileEdit(prd, story, path);
}

export function draftOf(story: Story): StoryDraft {
  const { title, description, priority, type, checks, humanReview } = story;
  const [firstLine, ...rest] = description.trim().split('\n');
  return {
    id: story.idSpan ? story.id : '',
    title,
    // A story without a title of its own has taken its description's first line.
    description: firstLine?.trim() === title ? rest.join('\n').trim() : description,
    criteria: story.criteria.map((criterion) => criterion.text),
    dependsOn: story.dependsOn.map((dependency) => dependency.story?.id ?? dependency.value),
    specFile: story.specFile?.value,
    priority,
    type,
    checks,
    humanReview,
  };
}

/** A draft that comes after every story of the PRD. An ID is left out where no story has one. */
export function nextDraft(prd: Prd, id: string, title: string): StoryDraft {
  const last = Math.max(0, ...prd.stories.map((story) => story.priority ?? 0));
  const isRanked =
    prd.stories.length === 0
      ? prd.dialect === 'json'
      : prd.stories.every((story) => story.priority !== undefined);
  const hasIds = prd.stories.length === 0 || prd.stories.some((story) => story.idSpan);
  return {
    id: hasIds ? id : '',
    title,
    description: '',
    criteria: [],
    dependsOn: [],
    priority: isRanked && prd.options.tag === undefined ? Math.floor(last) + 1 : undefined,
  };
}

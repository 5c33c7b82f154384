import { fenced } from '../agents/promptText';
import { RalphError } from '../base/errors';
import { freeIds } from '../prd/ids';
import { mentionsOf } from '../prd/mentions';
import { leftOver } from '../prd/leftOver';
import type { Prd, Story, StoryDraft, TextEdit } from '../prd/model';
import { contains } from '../prd/text';
import { bareWord } from '../prd/vocabulary';
import { draftOf, redirectEdits, splitEdit } from '../prd/write';
import type { PrdFile } from '../workspace/prdFile';
import { judge, NO_STORIES, storiesIn } from './answers';
import { assertReadable, planPrompt, withIds, withoutIds } from './plan';
import type { Proposal } from './proposal';
import { askUntilValid, type Reading, type ReadOnlyAgent } from './readOnlyAgent';

/** `failure` is why the story last failed, if it did. */
export async function splitStory(
  agent: ReadOnlyAgent,
  file: PrdFile,
  story: Story,
  failure?: string,
): Promise<Proposal> {
  const { path, prd } = file;
  if (story.done) throw new RalphError(`${story.id} is done, so there is nothing to split.`);
  if (!story.idSpan && prd.stories.some(({ dependsOn }) => dependsOn.length > 0)) {
    throw new RalphError(
      'Stories here depend on each other by position, which a split would shift. Give them IDs first.',
    );
  }
  assertReadable(agent.project, file);
  const task = [
    `Split the story ${story.id} into two or more smaller ones, which replace it. Between them they must keep every one of its criteria, word for word.`,
    fenced(prd.text.slice(story.span.start, story.span.end)),
    failure && `Its last attempt failed: ${failure}`,
  ];
  const call = {
    role: 'plan',
    prompt: planPrompt(agent, file, task.filter(Boolean).join('\n\n')),
    prdPath: path,
  } as const;
  const edits = await askUntilValid(agent, call, (answer) =>
    replaceWith(prd, story, storiesIn(answer).drafts),
  );
  return { path, before: prd.text, edits };
}

function replaceWith(prd: Prd, story: Story, answered: StoryDraft[]): Reading<TextEdit[]> {
  if (answered.length < 2)
    return { problems: [answered.length === 0 ? NO_STORIES : 'A split needs at least two stories.'] };
  const said = answered.flatMap(({ criteria }) => criteria.map(bareWord));
  const dropped = story.criteria.filter(
    ({ text }) => !said.some((criterion) => criterion.includes(bareWord(text.replace(/<!--[^]*?-->/g, '')))),
  );
  if (dropped.length > 0)
    return {
      problems: dropped.map(({ text }) => `No part has the criterion "${text}". Keep it word for word.`),
    };

  const parts = inherit(
    prd,
    story,
    story.idSpan ? renumbered(prd, story, withIds(prd, answered)) : withoutIds(answered),
  );
  const needed = new Set(parts.flatMap(({ dependsOn }) => dependsOn));
  // Whatever waited for the story now waits for the parts that finish it.
  const last = parts.map(({ id }) => id).filter((id) => !needed.has(id));
  const edits = [
    withEveryWord(prd, story, parts),
    ...(story.idSpan && last.length > 0 ? redirectEdits(prd, story, last) : []),
    ...mentionsOf(prd, story)
      .filter(({ start }) => !contains(story.span, start))
      .map((span) => ({ span, text: parts.map(({ id }) => id).join(', ') })),
  ];
  const { isValid, problems } = judge(prd, edits, prd.stories.length + parts.length - 1);
  return { result: isValid ? edits : undefined, problems };
}

/** What no part has taken over, such as the old title, goes into the first one's description. */
function withEveryWord(prd: Prd, story: Story, [first, ...others]: StoryDraft[]): TextEdit {
  const edit = splitEdit(prd, story, first ? [first, ...others] : []);
  const lost = leftOver(prd.text.slice(story.span.start, story.span.end), [
    edit.text.replaceAll('\\n', ' '),
    story.id,
  ]);
  if (!first || lost.length === 0) return edit;
  const hasTitle = leftOver(story.title, [edit.text]).length === 0;
  const lines = leftOver(lost.join('\n').replaceAll('\\n', ' '), [
    edit.text.replaceAll('\\n', ' '),
    story.id,
    story.title,
  ]);
  const description = [first.description, !hasTitle && `Split from: ${story.title}`, ...lines]
    .filter(Boolean)
    .join('\n\n');
  return splitEdit(prd, story, [{ ...first, description }, ...others]);
}

/** A part whose ID another story has gets a free one. Parts that clash with each other go back to the agent. */
function renumbered(prd: Prd, story: Story, parts: StoryDraft[]): StoryDraft[] {
  const others = new Set(prd.stories.filter((each) => each !== story).map(({ id }) => id.toUpperCase()));
  const nextId = freeIds(prd);
  const ids = new Map(
    parts.some(({ id }) => others.has(id.toUpperCase())) ? parts.map(({ id }) => [id, nextId()]) : [],
  );
  return parts.map((part) => ({
    ...part,
    id: ids.get(part.id) ?? part.id,
    dependsOn: part.dependsOn.map((id) => ids.get(id) ?? id),
  }));
}

function inherit(prd: Prd, story: Story, parts: StoryDraft[]): StoryDraft[] {
  const { description, dependsOn, priority, type, specFile, humanReview } = draftOf(story);
  const ids = new Set(parts.map(({ id }) => id));
  return parts.map((part, index) => {
    const own = part.dependsOn.filter((id) => id !== story.id || ids.has(id));
    const added =
      index === 0 && description ? part.description.replace(description, '').trim() : part.description;
    // In Markdown the lines themselves stay.
    const kept = index === 0 && prd.format !== 'markdown' ? description : '';
    return {
      ...part,
      description: `${added}\n\n${kept}`.trim(),
      ...{ priority, specFile, humanReview, type: type ?? part.type },
      dependsOn: index > 0 && own.some((id) => ids.has(id)) ? own : [...new Set([...dependsOn, ...own])],
    };
  });
}

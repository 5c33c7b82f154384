/** Markdown of any dialect as JSON of the common family. */
import { kebabCase } from '../../base/text';
import { BROWSER_CRITERION, isAboutUi, mentionsBrowserCheck } from '../browser';
import { sharedSections } from '../context';
import { withShortListsInline } from '../json/edit';
import { leftOver } from '../leftOver';
import { holdsChecks } from '../markdown/labels';
import type { Prd, Story } from '../model';
import { byPriority, dependencyOrder } from '../order';

const TYPECHECK_CRITERION = 'Typecheck passes';

/** `name` stands in for a missing title. */
export function toJson(prd: Prd, name: string): string {
  const ids = idsOf(prd.stories);
  const { order } = dependencyOrder(byPriority(prd.stories));
  const priorities = new Map(order.map((story, index) => [story, index + 1]));
  const unlessEmpty = (list: string[]): string[] | undefined => (list.length > 0 ? list : undefined);
  const converted = {
    project: prd.title ?? name,
    branchName: branchOf(prd, name),
    description: prd.description ?? '',
    context: contextOf(prd),
    sourceDesignDoc: prd.sourceDesignDoc?.value,
    checks: unlessEmpty(prd.checks),
    remarks: unlessEmpty(planRemarks(prd)),
    userStories: prd.stories.map((story) => ({
      id: ids.get(story),
      title: story.title,
      description: story.description,
      acceptanceCriteria: criteriaOf(story),
      priority: priorities.get(story),
      dependsOn: unlessEmpty(story.dependsOn.map(({ story, value }) => (story && ids.get(story)) ?? value)),
      type: story.type,
      specFile: story.specFile?.value,
      checks: unlessEmpty(story.checks),
      humanReview: story.humanReview === 'after' || story.humanReview,
      skip: story.skipped || undefined,
      remarks: unlessEmpty(storyRemarks(prd, story)),
      passes: story.done,
      notes: '',
    })),
  };
  return `${withShortListsInline(JSON.stringify(converted, null, 2))}\n`;
}

export function branchOf(prd: Prd, name: string): string {
  return prd.branch?.value ?? `ralph/${kebabCase(prd.title ?? '') || name}`;
}

/** What the JSON's fields have no place for: comments, a status, the reason for a dependency. */
function storyRemarks({ text }: Prd, story: Story): string[] {
  const { id, title, description, criteria, dependsOn, checks, type = '', specFile } = story;
  const fields = [id, title, description, type, specFile?.value ?? '', ...checks];
  const kept = [...fields, ...criteria.map((each) => each.text), ...dependsOn.map(({ value }) => value)];
  return leftOver(text.slice(story.span.start, story.span.end), kept);
}

function planRemarks(prd: Prd): string[] {
  const { title = '', description = '', branch, checks } = prd;
  const sections = sharedSections(prd).map(({ text, isEmpty }) =>
    isEmpty ? '' : text.replace(/^#{2,} .*/, ''),
  );
  return leftOver(sections.join('\n'), [
    title,
    description,
    branch?.value ?? '',
    contextOf(prd) ?? '',
    ...checks,
  ]);
}

/** Goals, non-goals and notes, which every story's agent gets. */
function contextOf(prd: Prd): string | undefined {
  const sections = sharedSections(prd).filter(({ isEmpty, name }) => !isEmpty && !holdsChecks(name));
  const text = sections
    .map((section) => section.text.replace(/^# .*\s*/, '').replace(/^\W*branch\W*:.*/gim, ''))
    .join('\n\n')
    .trim();
  return text === '' || text === prd.description ? undefined : text;
}

function idsOf(stories: readonly Story[]): Map<Story, string> {
  const taken = new Set(stories.map(({ id }) => id.toUpperCase()));
  let number = 0;
  const nextId = (): string => {
    for (;;) {
      const id = `US-${String(++number).padStart(3, '0')}`;
      if (!taken.has(id)) return id;
    }
  };
  return new Map(stories.map((story) => [story, story.idSpan ? story.id : nextId()]));
}

function criteriaOf(story: Story): string[] {
  const own = story.criteria.map(({ text }) => text);
  return [
    ...own,
    ...(own.some((text) => /^type[- ]?check(?:\S*| and \w+) pass/i.test(text)) ? [] : [TYPECHECK_CRITERION]),
    ...(isAboutUi(story) && !mentionsBrowserCheck(story) ? [BROWSER_CRITERION] : []),
  ];
}

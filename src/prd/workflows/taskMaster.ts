import type { Node } from 'jsonc-parser';
import { listed, shorten } from '../../base/text';
import { readJson } from '../json/read';
import { propertiesOf, scalarText, spanOf } from '../json/tree';
import type { ListChoices, Prd, Story } from '../model';
import { priorityOf, statusOf } from '../vocabulary';
import type { Workflow } from './workflow';

function valueOf(object: Node | undefined, name: string): Node | undefined {
  return propertiesOf(object).find(({ key }) => key === name)?.value;
}

function read(text: string, { tag: wanted }: ListChoices): Prd {
  let tags: string[] = [];
  let tag: string | undefined;
  const prd = readJson(text, (root) => {
    tags = propertiesOf(root).flatMap(({ key, value }) =>
      valueOf(value, 'tasks')?.type === 'array' ? key : [],
    );
    // A file from before tags is the list "master".
    if (valueOf(root, 'tasks')?.type === 'array') [tags, tag] = [['master'], wanted ?? 'master'];
    else tag = wanted ?? (tags.includes('master') ? 'master' : tags[0]);
    if (tag === undefined) return root;
    return tags.includes(tag) ? (valueOf(root, tag) ?? root) : undefined;
  });
  prd.options = { tag };
  prd.tags = tags;
  if (tag !== undefined && !tags.includes(tag) && prd.instead)
    prd.instead = {
      message: `no tag "${shorten(tag, 40)}" (the tags are ${listed(tags)})`,
      isNearMiss: true,
    };
  // It tells this list from the others, whose IDs repeat.
  if (tag !== 'master') prd.title = tag ?? prd.title;

  for (const story of prd.stories) readTask(story);
  const isStarted = ({ source }: Story): number =>
    Number(source.kind === 'json' && scalarText(source.fields.status?.value) === 'in-progress');
  const medium = priorityOf('medium') ?? 0;
  prd.stories
    .toSorted(
      (a, b) =>
        isStarted(b) - isStarted(a) ||
        (a.priority ?? medium) - (b.priority ?? medium) ||
        a.dependsOn.length - b.dependsOn.length ||
        Number(a.id) - Number(b.id),
    )
    .forEach((story, rank) => (story.priority = rank));
  return prd;
}

function readTask(story: Story): void {
  if (story.source.kind !== 'json') return;
  const { node, fields } = story.source;
  story.skipped ||= scalarText(fields.status?.value) === 'blocked';
  story.isInReview = scalarText(fields.status?.value) === 'review';
  // A task is built whole, so waiting for one of its subtasks means waiting for all of it.
  for (const dependency of story.dependsOn) dependency.value = dependency.value.replace(/\.\d+$/, '');
  story.dependsOn = story.dependsOn.filter(({ value }) => value !== story.id);

  const subtasks = valueOf(node, 'subtasks')?.children ?? [];
  if (subtasks.length === 0) return;
  story.criteria = [
    ...(fields.criteria?.key === 'subtasks' ? [] : story.criteria),
    ...subtasks.flatMap((subtask) => {
      const [id, title, status] = ['id', 'title', 'status'].map((key) => valueOf(subtask, key));
      const text = `${story.id}.${scalarText(id) ?? ''} ${scalarText(title) ?? ''}`;
      return !title || statusOf(scalarText(status) ?? '') === 'skipped'
        ? []
        : { text, span: spanOf(subtask), status };
    }),
  ];
}

export const taskMaster: Workflow = {
  name: 'Task Master',
  location: /^(?:\.taskmaster\/)?tasks\/tasks\.json$/i,
  companions: ['../docs'],
  ownFiles: ['../state.json', '../config.json', '../reports'],
  read,
  resembles: ({ stories }) =>
    stories.some(
      ({ source }) =>
        source.kind === 'json' && valueOf(source.node, 'testStrategy') && valueOf(source.node, 'subtasks'),
    ),
};

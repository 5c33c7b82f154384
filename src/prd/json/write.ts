import type { Prd, Story, StoryDraft, StoryField, TextEdit } from '../model';
import { insertAt, lineEnding } from '../text';
import { addProperty, appendItems, insertAfter, print } from './edit';
import { idValue, keyFor, usedStatus } from './style';
import { spanOf } from './tree';

/** A new story with the keys that the file's stories have, or those of the common family. */
export function storyObject(prd: Prd, draft: StoryDraft): Record<string, unknown> {
  const isFirst = prd.stories.length === 0;
  const object: Record<string, unknown> = {};
  const put = (field: StoryField, usualKey: string, value: unknown, isNeeded: boolean): void => {
    const key = keyFor(prd, field) ?? (isNeeded ? usualKey : undefined);
    if (key && value !== undefined) object[key] = value;
  };
  const hasTitle = isFirst || keyFor(prd, 'title') !== undefined;
  const description = hasTitle ? draft.description : `${draft.title}\n${draft.description}`.trim();
  put('id', 'id', draft.id ? idValue(prd, draft.id) : undefined, true);
  put('title', 'title', draft.title, isFirst);
  put('description', 'description', description, isFirst || description !== '');
  put('criteria', 'acceptanceCriteria', draft.criteria, isFirst || draft.criteria.length > 0);
  put('priority', 'priority', draft.priority, isFirst);
  const dependsOn = draft.dependsOn.map((id) => idValue(prd, id));
  put('dependsOn', 'dependsOn', dependsOn, dependsOn.length > 0);
  put('type', 'type', draft.type, true);
  put('specFile', 'specFile', draft.specFile, true);
  put('checks', 'checks', draft.checks?.length ? draft.checks : undefined, true);
  put('humanReview', 'humanReview', draft.humanReview === 'after' ? true : draft.humanReview, true);
  put('flag', 'passes', false, !keyFor(prd, 'status'));
  put('status', 'status', usedStatus(prd, false) ?? 'pending', false);
  put('notes', 'notes', '', isFirst);
  put('verifiedAt', 'verified_at', null, false);
  put('evidence', 'evidence', [], false);
  return object;
}

export function jsonInsertEdit(prd: Prd, drafts: StoryDraft[], anchor: Story | undefined): TextEdit {
  const { text } = prd;
  const objects = drafts.map((draft) => storyObject(prd, draft));
  if (anchor?.source.kind === 'json') {
    const { node } = anchor.source;
    if (node.parent?.type !== 'property') return insertAfter(text, node, objects);
    const entries = drafts.map(
      (draft, index) => `, ${JSON.stringify(draft.id)}: ${JSON.stringify(objects[index])}`,
    );
    return insertAt(spanOf(node).end, entries.join(''));
  }
  if (prd.json?.list) return appendItems(text, prd.json.list, objects);
  if (prd.json?.root.type === 'object') return addProperty(text, prd.json.root, 'userStories', objects);
  return insertAt(text.length, print(text, { userStories: objects }, '') + lineEnding(text));
}

export function jsonCriterionEdit(prd: Prd, { source }: Story, criterion: string): TextEdit | undefined {
  if (source.kind !== 'json') return undefined;
  const list = source.fields.criteria?.value;
  if (!list) return addProperty(prd.text, source.node, 'acceptanceCriteria', [criterion]);
  const holdsText = list.type === 'array' && list.children?.every(({ type }) => type === 'string');
  return holdsText ? appendItems(prd.text, list, [criterion]) : undefined;
}

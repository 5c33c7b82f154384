import type { Node } from 'jsonc-parser';
import type { JsonSource, Prd, Story, StoryDraft, StoryField, TextEdit } from '../model';
import { insertAt, lineEnding } from '../text';
import { inCaseOf, statusOf } from '../vocabulary';
import { addProperty, appendItems, insertAfter, print, replaceValue } from './edit';
import { storyKeyMeaning } from './keys';
import { propertiesOf, scalarText, spanOf } from './tree';

/** How a story was verified, for PRDs that record it. */
export interface Proof {
  at: string;
  evidence: string[];
}

function sourcesOf(prd: Prd): JsonSource[] {
  return prd.stories.flatMap(({ source }) => (source.kind === 'json' ? source : []));
}

/** The key that this file uses for a field. */
function keyFor(prd: Prd, field: StoryField): string | undefined {
  return sourcesOf(prd).find(({ fields }) => fields[field])?.fields[field]?.key;
}

function usedStatus(prd: Prd, done: boolean): string | undefined {
  return sourcesOf(prd)
    .map(({ fields }) => scalarText(fields.status?.value))
    .find(
      (word) => word && statusOf(word) === (done ? 'done' : 'open') && !/progress|fail|block/i.test(word),
    );
}

export function jsonTickEdits(prd: Prd, story: Story, done: boolean): TextEdit[] {
  if (story.source.kind !== 'json') return [];
  const { node, fields } = story.source;
  const flags = doneFlags(story.source);
  const edits = [...flags, ...story.criteria.flatMap((criterion) => criterion.flag ?? [])]
    .filter((flag) => flag.value !== done)
    .map((flag) => replaceValue(flag, done));
  if (fields.inProgress?.value.value === true) edits.push(replaceValue(fields.inProgress.value, false));
  if (fields.status) edits.push(...statusEdits(prd, fields.status.value, done, flags.length > 0));
  else if (done && flags.length === 0) edits.push(addDoneMarker(prd, node));
  return edits;
}

/** Every boolean flag, and the one that the story is read by, unless that is a date beside a status. */
function doneFlags({ node, fields }: JsonSource): Node[] {
  const decisive = !fields.status || fields.flag?.key === 'passes' ? fields.flag?.value : undefined;
  return propertiesOf(node)
    .filter(({ key }) => storyKeyMeaning(key)?.field === 'flag')
    .map(({ value }) => value)
    .filter((value) => value.type === 'boolean' || value === decisive);
}

function statusEdits(prd: Prd, status: Node, done: boolean, hasFlag: boolean): TextEdit[] {
  if (status.type === 'boolean') return [replaceValue(status, done)];
  const word = scalarText(status) ?? '';
  if ((statusOf(word) === 'done') === done) return [];
  const used = usedStatus(prd, done);
  // Beside a flag, a status that finished stories keep too ("active") means something else.
  const followsFlag = !!used || (statusOf(word) !== undefined && !prd.stories.some((other) => other.done));
  if (done && hasFlag && !followsFlag) return [];
  const doneWord = /pending/i.test(word) ? 'completed' : 'done';
  return [replaceValue(status, used ?? inCaseOf(word, done ? doneWord : 'pending'))];
}

/** Marks a story that has no marker as done, in the way that the others are marked. */
function addDoneMarker(prd: Prd, node: Node): TextEdit {
  const flagKey = keyFor(prd, 'flag');
  const statusKey = keyFor(prd, 'status');
  if (statusKey && !flagKey) return addProperty(prd.text, node, statusKey, usedStatus(prd, true) ?? 'done');
  return addProperty(prd.text, node, flagKey ?? 'passes', true);
}

export function recordsProof(prd: Prd): boolean {
  return (keyFor(prd, 'verifiedAt') ?? keyFor(prd, 'evidence')) !== undefined;
}

export function proofIn({ source }: Story): Proof | undefined {
  const { verifiedAt, evidence } = source.kind === 'json' ? source.fields : {};
  const at = scalarText(verifiedAt?.value);
  const lines = evidence?.value.children ?? [evidence?.value];
  return at ? { at, evidence: lines.flatMap((line) => scalarText(line) ?? []) } : undefined;
}

/** Fills in `verified_at` and `evidence`, or empties them when there is no proof. */
export function proofEdits(prd: Prd, story: Story, proof: Proof | undefined): TextEdit[] {
  if (story.source.kind !== 'json') return [];
  const { node, fields } = story.source;
  const set = (target: Node | undefined, key: string, value: unknown): TextEdit[] => {
    if (target) return [replaceValue(target, value)];
    return proof ? [addProperty(prd.text, node, key, value)] : [];
  };
  const evidence = fields.evidence?.value;
  const lines = proof?.evidence ?? [];
  const hasOwnLines = proof && evidence?.type === 'array' && lines.length > 0;
  return [
    ...set(fields.verifiedAt?.value, 'verified_at', proof?.at ?? null),
    ...(hasOwnLines
      ? [appendItems(prd.text, evidence, lines)]
      : set(evidence, 'evidence', evidence?.type === 'string' ? lines.join('; ') : lines)),
  ];
}

/** Adds a line to `notes`, where the story has that key. */
export function noteEdits(prd: Prd, story: Story, note: string): TextEdit[] {
  const notes = story.source.kind === 'json' ? story.source.fields.notes?.value : undefined;
  if (notes?.type === 'array') return [appendItems(prd.text, notes, [note])];
  if (notes?.type === 'null') return [replaceValue(notes, note)];
  if (notes?.type !== 'string') return [];
  return [insertAt(spanOf(notes).end - 1, JSON.stringify((notes.value ? '\n' : '') + note).slice(1, -1))];
}

/** An ID as this file writes it: as a number where its IDs are numbers. */
export function idValue(prd: Prd, id: string): string | number {
  const isNumeric = sourcesOf(prd).some(({ fields }) => fields.id?.value.type === 'number');
  return isNumeric && /^[1-9]\d*$/.test(id) ? Number(id) : id;
}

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

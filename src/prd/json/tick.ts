/** Records in a JSON story how it ended: its tick, its proof and its notes. */
import type { Node } from 'jsonc-parser';
import type { JsonSource, Prd, Story, TextEdit } from '../model';
import { insertAt } from '../text';
import { inCaseOf, statusOf } from '../vocabulary';
import { addProperty, appendItems, replaceProperty, replaceValue } from './edit';
import { storyKeyMeaning } from './keys';
import { keyFor, usedStatus } from './style';
import { propertiesOf, scalarText, spanOf } from './tree';

/** How a story was verified, for PRDs that record it. */
export interface Proof {
  at: string;
  evidence: string[];
}

export function jsonTickEdits(prd: Prd, story: Story, done: boolean): TextEdit[] {
  if (story.source.kind !== 'json') return [];
  const { node, fields } = story.source;
  const flags = doneFlags(story.source);
  const edits = [...flags, ...story.criteria.flatMap((criterion) => criterion.flag ?? [])]
    .filter((flag) => flag.value !== done)
    .map((flag) => replaceValue(flag, done));
  for (const { status } of story.criteria) if (status) edits.push(...statusEdits(prd, status, done, false));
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
  const doneWord = /pending/i.test(word) && prd.options.tag === undefined ? 'completed' : 'done';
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
  return (
    !prd.workflow?.takesOnlyTicks && (keyFor(prd, 'verifiedAt') ?? keyFor(prd, 'evidence')) !== undefined
  );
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
    if (target) return [replaceProperty(prd.text, target, key, value)];
    return proof ? [addProperty(prd.text, node, key, value)] : [];
  };
  const evidence = fields.evidence?.value;
  const lines = proof?.evidence ?? [];
  const hasOwnLines = proof && evidence?.type === 'array' && evidence.children?.length && lines.length > 0;
  return [
    ...set(fields.verifiedAt?.value, 'verified_at', proof?.at ?? null),
    ...(hasOwnLines
      ? [appendItems(prd.text, evidence, lines)]
      : set(evidence, 'evidence', evidence?.type === 'string' ? lines.join('; ') : lines)),
  ];
}

/** Adds a line to `notes`, where the story has that key. */
export function noteEdits(prd: Prd, story: Story, note: string): TextEdit[] {
  const notes =
    story.source.kind === 'json' && !prd.workflow?.takesOnlyTicks
      ? story.source.fields.notes?.value
      : undefined;
  if (notes?.type === 'array') return [appendItems(prd.text, notes, [note])];
  if (notes?.type === 'null') return [replaceValue(notes, note)];
  if (notes?.type !== 'string') return [];
  return [insertAt(spanOf(notes).end - 1, JSON.stringify((notes.value ? '\n' : '') + note).slice(1, -1))];
}

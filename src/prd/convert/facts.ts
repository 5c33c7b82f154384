/** What each side of a conversion says, in one form, so that the two can be compared. */
import { createHash } from 'node:crypto';
import { getNodeValue, type Node } from 'jsonc-parser';
import { TOP_KEYS } from '../json/keys';
import { propertiesOf, scalarText } from '../json/tree';
import type { Story, Prd } from '../model';
import { bareWord } from '../vocabulary';

export interface Field {
  /** Its key in a JSON that Ralph writes. */
  key: string;
  /** The letter that starts its fingerprints. */
  tag: string;
  /** Each item merges by itself. */
  isList?: true;
  /** As a question names it. */
  name: string;
}

/** A field's values. One that is no list has one, or none. */
export type Values = readonly (string | number | true)[];

export const STORY_FIELDS = {
  title: { key: 'title', tag: 't', name: 'title' },
  description: { key: 'description', tag: 'd', name: 'description' },
  criteria: { key: 'acceptanceCriteria', tag: 'a', name: 'criteria', isList: true },
  priority: { key: 'priority', tag: 'p', name: 'priority' },
  type: { key: 'type', tag: 'y', name: 'type' },
  specFile: { key: 'specFile', tag: 's', name: 'spec' },
  checks: { key: 'checks', tag: 'c', name: 'checks', isList: true },
  humanReview: { key: 'humanReview', tag: 'h', name: 'human review' },
  skip: { key: 'skip', tag: 'k', name: 'skip' },
  remarks: { key: 'remarks', tag: 'r', name: 'remarks', isList: true },
} as const satisfies Record<string, Field>;

export const PLAN_FIELDS = {
  title: { key: 'project', tag: 't', name: 'title' },
  branch: { key: 'branchName', tag: 'b', name: 'branch' },
  description: { key: 'description', tag: 'd', name: 'description' },
  context: { key: 'context', tag: 'x', name: 'context' },
  sourceDesignDoc: { key: 'sourceDesignDoc', tag: 's', name: 'design document' },
  checks: { key: 'checks', tag: 'c', name: 'checks', isList: true },
  remarks: { key: 'remarks', tag: 'r', name: 'remarks', isList: true },
} as const satisfies Record<string, Field>;

/** One side's field: its values, and where the JSON has them. */
export interface Stated {
  field: Field;
  values: Values;
  node?: Node;
}

export function fingerprint({ tag }: Pick<Field, 'tag'>, value: Values[number]): string {
  return tag + createHash('sha1').update(String(value).trim()).digest('hex').slice(0, 6);
}

export function factsOf(all: readonly Stated[]): string[] {
  return all.flatMap(({ field, values }) => values.map((value) => fingerprint(field, value)));
}

function stated(field: Field, value: unknown, node: Node | undefined): Stated {
  const values = [value].flat().filter((each) => each === 0 || Boolean(each)) as Values;
  return { field, values, node };
}

function ownKey(object: Node | undefined, field: Field): Stated {
  const node = propertiesOf(object).find(({ key }) => key === field.key)?.value;
  return stated(field, node && (node.children ?? [node]).map(scalarText), node);
}

export function statedByStory(story: Story): Stated[] {
  if (story.source.kind !== 'json') return [];
  const { node, fields } = story.source;
  const of = (name: Exclude<keyof typeof STORY_FIELDS, 'remarks'>, value: unknown): Stated =>
    stated(STORY_FIELDS[name], value, fields[name]?.value);
  return [
    of('title', story.title),
    of('description', story.description),
    of(
      'criteria',
      story.criteria.map(({ text }) => text),
    ),
    of('priority', story.priority),
    of('type', story.type),
    of('specFile', story.specFile?.value),
    of('checks', story.checks),
    of('humanReview', story.humanReview === 'after' || story.humanReview),
    of('skip', fields.skip && getNodeValue(fields.skip.value) === true),
    ownKey(node, STORY_FIELDS.remarks),
  ];
}

export function statedByPlan(prd: Prd): Stated[] {
  const root = prd.json?.root;
  const of = (name: Exclude<keyof typeof PLAN_FIELDS, 'context' | 'remarks'>, value: unknown): Stated =>
    stated(
      PLAN_FIELDS[name],
      value,
      propertiesOf(root).find(({ key }) => TOP_KEYS.get(bareWord(key)) === name)?.value,
    );
  return [
    of('title', prd.title),
    of('branch', prd.branch?.value),
    of('description', prd.description),
    ownKey(root, PLAN_FIELDS.context),
    of('sourceDesignDoc', prd.sourceDesignDoc?.value),
    of('checks', prd.checks),
    ownKey(root, PLAN_FIELDS.remarks),
  ];
}

/** Merges the fields of one story, or of the plan, from both sides. */
import { getNodeValue, type Node } from 'jsonc-parser';
import { factsOf, fingerprint, type Stated, type Values } from './facts';
import { shorten, oneLine } from '../../base/text';
import { replaceProperty, addProperty } from '../json/edit';
import type { TextEdit } from '../model';

export interface Conflict {
  /** The same for the same conflict each time. */
  key: string;
  /** A sentence that says what has changed on both sides. */
  message: string;
}

/** Without an answer the JSON's side stays, and the next conversion asks again. */
export type Decide = (conflict: Conflict) => 'json' | 'markdown' | undefined;

export interface Merged {
  edits: TextEdit[];
  /** For the next record. */
  facts: string[];
}

export function hasChanged({ field, values }: Stated, base: readonly string[]): boolean {
  const old = new Set(base.filter((fact) => fact.startsWith(field.tag)));
  const now = new Set(values.map((value) => fingerprint(field, value)));
  return old.size !== now.size || [...now].some((fact) => !old.has(fact));
}

/** Of a long text, the lines that the other side lacks. */
function shown([value]: Values, [other = '']: Values): string {
  if (value === undefined) return 'nothing';
  const theirs = String(other).split('\n');
  const own = String(value)
    .split('\n')
    .filter((line) => !theirs.includes(line))
    .join(' ');
  return own.trim() === '' ? 'fewer lines' : `"${shorten(oneLine(own), 300)}"`;
}

/** `subject` names whose fields these are. */
export function mergeFields(
  { text, object, subject }: { text: string; object: Node; subject: string },
  sides: { markdown: readonly Stated[]; json: readonly Stated[]; base: readonly string[] },
  decide: Decide,
): Merged {
  const { base } = sides;
  const merged: Merged = { edits: [], facts: [] };
  for (const [index, markdown] of sides.markdown.entries()) {
    const { field } = markdown;
    const json = sides.json[index] ?? markdown;
    const isSame = !hasChanged(json, factsOf([markdown]));
    let side: ReturnType<Decide> = isSame || !hasChanged(markdown, base) ? 'json' : 'markdown';
    if (side === 'markdown' && !field.isList && hasChanged(json, base)) {
      const message = `The ${field.name} of ${subject} has changed in both: the JSON has ${shown(json.values, markdown.values)}, and the Markdown ${shown(markdown.values, json.values)}.`;
      // The Markdown's priorities are only its order, which shifts with each new story.
      side = field.key === 'priority' ? 'json' : decide({ key: `${subject} ${field.key}`, message });
    }
    merged.facts.push(...(side ? factsOf([markdown]) : base.filter((fact) => fact.startsWith(field.tag))));
    if (side !== 'markdown') continue;
    const value = field.isList
      ? mergedList(markdown, json, base)
      : (markdown.values[0] ?? emptyOf(json.node));
    merged.edits.push(
      json.node
        ? replaceProperty(text, json.node, field.key, value)
        : addProperty(text, object, field.key, value),
    );
  }
  return merged;
}

function emptyOf(node: Node | undefined): false | '' {
  return node?.type === 'boolean' ? false : '';
}

/** The Markdown's items in its order, without those that the JSON has deleted, and then the JSON's own. */
function mergedList(markdown: Stated, { field, values, node }: Stated, base: readonly string[]): unknown[] {
  const isOld = (value: Values[number]): boolean => base.includes(fingerprint(field, value));
  // An item may be an object that says more than its text.
  const items = node?.children?.length === values.length && node.type === 'array' ? node.children : [];
  const itemOf = (value: Values[number]): unknown => {
    const item = items[values.indexOf(value)];
    return item ? getNodeValue(item) : value;
  };
  return [
    ...markdown.values.filter((value) => !isOld(value) || values.includes(value)),
    ...values.filter((value) => !isOld(value) && !markdown.values.includes(value)),
  ].map(itemOf);
}

/** Finds the stories in a JSON tree. */
import type { Node } from 'jsonc-parser';
import type { Property, ReaderFinding, StoryField } from '../model';
import { bareWord } from '../vocabulary';
import { GROUP_KEYS, nearestSpelling, OTHER_LIST_KEYS, STORY_LIST_KEYS, storyKeyMeaning } from './keys';
import { propertiesOf, spanOf } from './tree';

export interface StoryList {
  /** The object that holds the list, and the PRD's other fields. */
  owner?: Node;
  list: Node;
  entries: Node[];
}

const LIST_KEYS = [...STORY_LIST_KEYS, ...OTHER_LIST_KEYS, ...GROUP_KEYS];

export function findStoryList(root: Node, findings: ReaderFinding[]): StoryList | undefined {
  if (root.type === 'array') {
    const entries = flatten(root);
    return entries.length === 0 || entries.some(looksLikeStory) ? { list: root, entries } : undefined;
  }
  // Some tools wrap the whole PRD in one key, such as "prd".
  for (const owner of [root, ...propertiesOf(root).map(({ value }) => value)]) {
    const found = listIn(owner, findings);
    if (found) return found;
  }
  return undefined;
}

function listIn(owner: Node, findings: ReaderFinding[]): StoryList | undefined {
  const candidates = propertiesOf(owner)
    .flatMap((property) => {
      const isKnown = LIST_KEYS.includes(bareWord(property.key));
      const meant = isKnown ? undefined : nearestSpelling(property.key, ['userStories']);
      const rank = LIST_KEYS.indexOf(bareWord(meant ?? property.key));
      if (rank < 0 || !property.value.children) return [];
      const entries = flatten(property.value);
      const isSure = rank < STORY_LIST_KEYS.length && property.value.type === 'array';
      const isEmpty = entries.length === 0 && property.value.type === 'array';
      if (!isEmpty && !entries.some((entry) => (isSure && entry.type === 'object') || looksLikeStory(entry)))
        return [];
      const weight = entries.some(hasMarker) ? 0 : isEmpty ? 2 : 1;
      return { ...property, meant, entries, rank, weight };
    })
    .sort((a, b) => a.weight - b.weight || a.rank - b.rank);
  const [chosen, ...others] = candidates;
  if (!chosen) return undefined;
  if (chosen.meant) findings.push(misspelled(chosen, chosen.meant));
  for (const other of others.filter(({ entries }) => entries.some((entry) => fieldsIn(entry).has('flag')))) {
    const message = `Ralph runs the stories under "${chosen.key}" and leaves these alone. Move them there to run them.`;
    findings.push({ rule: 'unread-stories', span: spanOf(other.keyNode), message });
  }
  return { owner, list: chosen.value, entries: chosen.entries };
}

export function misspelled({ key, keyNode }: Property, meant: string): ReaderFinding {
  const span = spanOf(keyNode);
  return {
    rule: 'misspelled-field',
    span,
    message: `"${key}" looks like a misspelling of "${meant}".`,
    fix: { title: `Rename to "${meant}"`, isSafe: true, edits: [{ span, text: `"${meant}"` }] },
  };
}

/** The entries of a list, or of an object keyed by ID, with each group replaced by its members. */
function flatten(list: Node): Node[] {
  const entries =
    list.type === 'array' ? (list.children ?? []) : propertiesOf(list).map(({ value }) => value);
  return entries.flatMap((entry) => {
    const members = membersOf(entry);
    return members ? flatten(members) : entry;
  });
}

function membersOf(entry: Node): Node | undefined {
  if (entry.type === 'array') return entry;
  for (const property of entry.children ?? []) {
    const list = property.children?.[1];
    if (list?.type !== 'array' || list.children?.[0]?.type === 'string') continue;
    const key = property.children?.[0]?.value as string;
    if (storyKeyMeaning(key)) continue;
    const rank = LIST_KEYS.indexOf(bareWord(key));
    if (rank < 0) continue;
    // A story with its own flag or criteria may list its tasks too; that does not make it a group.
    const own = fieldsIn(entry);
    const isStory = own.has('flag') || own.has('criteria');
    const members = list.children ?? [];
    if (members.length === 0 && !isStory && !(own.has('status') && rank >= STORY_LIST_KEYS.length))
      return list;
    if (members.some(looksLikeStory) && (!isStory || rank < STORY_LIST_KEYS.length)) return list;
  }
  return undefined;
}

function fieldsIn(entry: Node): Set<StoryField | undefined> {
  return new Set(propertiesOf(entry).map(({ key }) => storyKeyMeaning(key)?.field));
}

function hasMarker(entry: Node): boolean {
  const fields = fieldsIn(entry);
  return fields.has('flag') || fields.has('status');
}

export function looksLikeStory(entry: Node): boolean {
  const fields = fieldsIn(entry);
  const hasText = fields.has('title') || fields.has('description');
  const isNumbered = fields.has('id') && propertiesOf(entry).some(({ key }) => bareWord(key) === 'title');
  return hasText && (hasMarker(entry) || fields.has('criteria') || isNumbered);
}

/** Finds the stories in a JSON tree. */
import type { Node } from 'jsonc-parser';
import { isPending, type Property, type ReaderFinding, type StoryField } from '../model';
import { bareWord } from '../vocabulary';
import {
  GROUP_KEYS,
  misspelled,
  nearestSpelling,
  OTHER_LIST_KEYS,
  STORY_LIST_KEYS,
  storyKeyMeaning,
} from './keys';
import { readStory } from './story';
import { propertiesOf, scalarText, spanOf } from './tree';

export interface StoryList {
  /** The object that holds the list, and the PRD's other fields. */
  owner?: Node;
  list: Node;
  entries: Node[];
}

interface Candidate extends Property {
  /** The key that was meant, when this one is misspelled. */
  meant?: string;
  entries: Node[];
  /** Its key's place in `LIST_KEYS`. */
  rank: number;
}

// In a production config, which is also called prd.json, things have a name and such a status.
const SERVICE_STATUS = /^(?:(?:in)?active|enabled|disabled|running|stopped|on|off|up|down|healthy|live)$/i;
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
    .flatMap((property) => asCandidate(property) ?? [])
    .sort((a, b) => doubtAbout(a) - doubtAbout(b) || a.rank - b.rank);
  const [chosen, ...others] = candidates;
  if (!chosen) return undefined;
  if (chosen.meant) findings.push(misspelled(chosen, chosen.meant));
  for (const other of others.filter(({ entries }) => entries.some((entry) => fieldsIn(entry).has('flag')))) {
    const message = `Ralph runs the stories under "${chosen.key}" and leaves these alone. Move them there to run them.`;
    const isOpenWork = other.entries.some(
      (entry) => entry.type === 'object' && isPending(readStory(entry, [])),
    );
    findings.push({ rule: 'unread-stories', span: spanOf(other.keyNode), message, isOpenWork });
  }
  return { owner, list: chosen.value, entries: chosen.entries };
}

function asCandidate(property: Property): Candidate | undefined {
  const { key, value } = property;
  const meant = LIST_KEYS.includes(bareWord(key)) ? undefined : nearestSpelling(key, ['userStories']);
  const rank = LIST_KEYS.indexOf(bareWord(meant ?? key));
  if (rank < 0 || !value.children) return undefined;
  const entries = flatten(value);
  const isEmptyList = value.type === 'array' && entries.length === 0;
  const takesAnyObject = value.type === 'array' && isStoryListKey(meant ?? key);
  const hasStory = entries.some(
    (entry) => (takesAnyObject && entry.type === 'object') || looksLikeStory(entry),
  );
  return isEmptyList || hasStory ? { ...property, meant, entries, rank } : undefined;
}

/** A list that records what is done is the likeliest, and an empty one the least likely. */
function doubtAbout({ entries }: Candidate): number {
  if (entries.length === 0) return 2;
  return entries.some(hasMarker) ? 0 : 1;
}

export function isStoryListKey(key: string): boolean {
  return STORY_LIST_KEYS.includes(bareWord(key));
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
  // Most entries are stories, which hold no list of objects.
  const holdsObjects = entry.children?.some(
    ({ children }) => children?.[1]?.type === 'array' && children[1].children?.[0]?.type !== 'string',
  );
  return holdsObjects
    ? propertiesOf(entry).find((property) => listsMembers(entry, property))?.value
    : undefined;
}

function listsMembers(entry: Node, { key, value }: Property): boolean {
  const members = value.type === 'array' ? value.children : undefined;
  if (!members || members[0]?.type === 'string') return false;
  if (storyKeyMeaning(key) || !LIST_KEYS.includes(bareWord(key))) return false;
  // A story with its own flag or criteria may list its tasks too; that does not make it a group.
  const own = fieldsIn(entry);
  const isStory = own.has('flag') || own.has('criteria');
  if (members.length === 0) return !isStory && (isStoryListKey(key) || !own.has('status'));
  return members.some(looksLikeStory) && (isStoryListKey(key) || !isStory);
}

function fieldsIn(entry: Node): Set<StoryField | undefined> {
  return new Set(propertiesOf(entry).map(({ key }) => storyKeyMeaning(key)?.field));
}

function hasMarker(entry: Node): boolean {
  return propertiesOf(entry).some(({ key, value }) => {
    const field = storyKeyMeaning(key)?.field;
    return field === 'flag' || (field === 'status' && !SERVICE_STATUS.test(scalarText(value) ?? ''));
  });
}

export function looksLikeStory(entry: Node): boolean {
  const fields = fieldsIn(entry);
  const hasText = fields.has('title') || fields.has('description');
  const isNumbered = fields.has('id') && propertiesOf(entry).some(({ key }) => bareWord(key) === 'title');
  return hasText && (hasMarker(entry) || fields.has('criteria') || isNumbered);
}

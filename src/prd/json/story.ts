/** Reads one JSON object as a story. */
import type { Node } from 'jsonc-parser';
import {
  blankStory,
  type Criterion,
  type JsonSource,
  type Property,
  type ReaderFinding,
  type Story,
} from '../model';
import {
  bareWord,
  booleanOf,
  humanReviewOf,
  looksLikeCommand,
  priorityOf,
  statusOf,
  unknownStatus,
} from '../vocabulary';
import { misspelled, storyKeyMeaning } from './keys';
import { innerSpan, propertiesOf, scalarText, spanOf } from './tree';

type Fields = JsonSource['fields'];

const NO_DEPENDENCY = /^\s*(?:none|n\/a)?\s*$/i;
const IDS_WITH_COMMAS = /^[\w.-]+(?:, *[\w.-]+)+$/;
const STARTS_LIKE_SENTENCE = /^\p{Lu}\p{Ll}+ /u;

export function readStory(node: Node, findings: ReaderFinding[]): Story {
  const properties = propertiesOf(node);
  const fields = pickFields(properties, findings);
  // In an object keyed by ID, the key is the ID.
  const idNode =
    fields.id?.value ?? (node.parent?.type === 'property' ? node.parent.children?.[0] : undefined);
  const head = idNode ?? fields.title?.value ?? fields.description?.value;
  const headSpan = head ? spanOf(head) : { start: node.offset, end: node.offset + 1 };
  const story = blankStory(spanOf(node), headSpan, { kind: 'json', node, fields });

  story.id = scalarText(idNode)?.trim() ?? '';
  if (idNode && story.id) story.idSpan = innerSpan(idNode);
  story.description = joined(fields.description?.value, '\n');
  story.title =
    scalarText(fields.title?.value)?.trim() || (story.description.trim().split('\n')[0] ?? '').trim();
  if (fields.criteria) readCriteria(story, fields.criteria, findings);
  readState(story, fields, findings);
  if (fields.priority) story.priority = readPriority(fields.priority, findings);
  if (fields.dependsOn) readDependencies(story, fields.dependsOn, findings);
  if (fields.checks) story.checks = commandsIn(fields.checks, findings).concat(story.checks);
  if (fields.spec) story.spec = textsIn(fields.spec.value);
  if (fields.type) story.type = scalarText(fields.type.value)?.toLowerCase();
  if (fields.notes) story.notes = joined(fields.notes.value, '\n');
  if (fields.humanReview) story.humanReview = humanReviewOf(scalarText(fields.humanReview.value) ?? '');
  const specFile = scalarText(fields.specFile?.value);
  if (fields.specFile && specFile)
    story.specFile = { value: specFile, span: innerSpan(fields.specFile.value) };
  for (const property of [fields.id, fields.title]) {
    if (property?.value.children && /^(?:id|title)$/.test(property.key))
      findings.push(wrongType(property, 'text'));
  }
  return story;
}

function pickFields(properties: Property[], findings: ReaderFinding[]): Fields {
  const fields: Fields = {};
  let hasMisspelling = false;
  for (const property of properties) {
    const meaning = storyKeyMeaning(property.key);
    if (!meaning) continue;
    const rival = fields[meaning.field];
    if (!rival || rankOf(property) <= rankOf(rival)) fields[meaning.field] = property;
    hasMisspelling ||= meaning.meant !== undefined;
  }
  for (const property of hasMisspelling ? Object.values(fields) : []) {
    const meant = storyKeyMeaning(property.key)?.meant;
    if (meant) findings.push(misspelled(property, meant));
  }
  return fields;
}

/** Among several done flags, a real boolean beats a date or a note. */
function rankOf({ key, value }: Property): number {
  const meaning = storyKeyMeaning(key);
  const isOddFlag = meaning?.field === 'flag' && value.type !== 'boolean' && key !== 'passes';
  return (meaning?.rank ?? 0) + (isOddFlag ? 1000 : 0);
}

/** An error, unless the meaning is plain enough to offer its right form. */
export function wrongType({ key, value }: Property, expected: string, rightForm?: string): ReaderFinding {
  const span = spanOf(value);
  const finding: ReaderFinding = { rule: 'field-type', span, message: `"${key}" should be ${expected}.` };
  if (rightForm === undefined) return finding;
  const title = rightForm.length < 20 ? `Change to ${rightForm}` : `Change to ${expected}`;
  return {
    ...finding,
    severity: 'warning',
    fix: { title, isSafe: true, edits: [{ span, text: rightForm }] },
  };
}

function readState(story: Story, { flag, status, skip }: Fields, findings: ReaderFinding[]): void {
  const word = scalarText(status?.value);
  const state = status && stateOf(status.value);
  const flagged = flag && readFlag(flag, word !== undefined, findings);
  if (status && word && !state && flagged === undefined) {
    findings.push(unknownStatus({ value: word, span: spanOf(status.value) }));
  }
  story.done = flagged ?? state === 'done';
  story.skipped = !story.done && (state === 'skipped' || skip?.value.value === true);
}

function stateOf(status: Node): ReturnType<typeof statusOf> {
  if (status.type === 'boolean') return status.value ? 'done' : 'open';
  return statusOf(scalarText(status) ?? '');
}

function readFlag(flag: Property, hasStatus: boolean, findings: ReaderFinding[]): boolean | undefined {
  const { type } = flag.value;
  if (type === 'boolean') return flag.value.value as boolean;
  // Beside a status, "completed" is often a date.
  if (hasStatus && flag.key !== 'passes') return undefined;
  const text = type === 'null' ? '' : scalarText(flag.value);
  const state = text && statusOf(text);
  const meant = text === undefined ? undefined : (booleanOf(text) ?? (state ? state === 'done' : undefined));
  findings.push(wrongType(flag, 'true or false', meant?.toString()));
  return meant;
}

function readPriority(property: Property, findings: ReaderFinding[]): number | undefined {
  const { value } = property;
  if (value.type === 'number') return value.value as number;
  const text = scalarText(value) ?? '';
  const priority = priorityOf(text);
  if (/^\s*\d{1,15}\s*$/.test(text)) findings.push(wrongType(property, 'a number', String(priority)));
  else if (priority === undefined && value.type !== 'null' && property.key === 'priority') {
    findings.push({ ...wrongType(property, 'a number, or a word such as "high"'), severity: 'warning' });
  }
  return priority;
}

function readCriteria(story: Story, property: Property, findings: ReaderFinding[]): void {
  const { key, value } = property;
  if (scalarText(value) !== undefined && bareWord(key) === 'acceptancecriteria') {
    const asList = value.type === 'string' ? JSON.stringify([value.value]) : undefined;
    findings.push(wrongType(property, 'a list', asList));
  }
  const lists = value.type === 'object' ? propertiesOf(value).map((each) => each.value) : [value];
  for (const list of lists) {
    for (const item of list.type === 'array' ? (list.children ?? []) : [list]) {
      const criterion =
        item.type === 'object'
          ? objectCriterion(story, item)
          : { text: joined(item, ' '), span: spanOf(item) };
      if (criterion.text) story.criteria.push(criterion);
    }
  }
}

function objectCriterion(story: Story, item: Node): Criterion {
  const properties = propertiesOf(item);
  const { description, title, criteria, flag, checks } = pickFields(properties, []);
  if (checks) story.checks = story.checks.concat(commandsIn(checks, []));
  const named = textsIn((description ?? title ?? criteria)?.value).join(' ');
  // Without a key that we know, all of it is the criterion: {"given": …, "when": …, "then": …}.
  const rest = properties.filter(({ key, value }) => value.type === 'string' && !storyKeyMeaning(key));
  const text =
    named ||
    rest.map(({ key, value }) => (rest.length > 1 ? `${key} ` : '') + String(value.value)).join(', ');
  return { text, span: spanOf(item), flag: flag?.value.type === 'boolean' ? flag.value : undefined };
}

function readDependencies(story: Story, property: Property, findings: ReaderFinding[]): void {
  const { key, value } = property;
  const isLoose = !/^(?:dependson|blockedby)$/.test(bareWord(key));
  if (!isLoose && (value.type === 'object' || value.value === true))
    findings.push(wrongType(property, 'a list of story IDs'));
  for (const item of value.type === 'array' ? (value.children ?? []) : [value]) {
    const node = item.type === 'object' ? pickFields(propertiesOf(item), []).id?.value : item;
    const text = node?.type === 'boolean' ? undefined : scalarText(node);
    if (!node || !text || NO_DEPENDENCY.test(text)) continue;
    const span = innerSpan(node);
    if (!IDS_WITH_COMMAS.test(text)) {
      story.dependsOn.push({
        value: text.trim(),
        span,
        isLoose: isLoose || (item === value && text.includes(' ')),
      });
      continue;
    }
    for (const id of text.matchAll(/[\w.-]+/g)) {
      const start = span.start + id.index;
      story.dependsOn.push({ value: id[0], span: { start, end: start + id[0].length }, isLoose });
    }
  }
}

/** Everything under "checks" is a command. Under other keys, prose is left out. */
export function commandsIn(property: Property, findings: ReaderFinding[]): string[] {
  const isSure = bareWord(property.key) === 'checks';
  if (isSure && property.value.type === 'number') findings.push(wrongType(property, 'a list of commands'));
  const isCommand = (text: string): boolean =>
    looksLikeCommand(text) || (isSure && !STARTS_LIKE_SENTENCE.test(text));
  return stringsBelow(property.value).filter((text) => text.trim() !== '' && isCommand(text));
}

function stringsBelow(node: Node): string[] {
  if (node.type === 'string') return [node.value as string];
  if (node.type === 'array') return (node.children ?? []).flatMap(stringsBelow);
  const properties = propertiesOf(node);
  const command = properties.find(({ key }) => /^(?:command|cmd|run)$/i.test(key));
  return (command ? [command] : properties).flatMap(({ value }) => stringsBelow(value));
}

function joined(node: Node | undefined, separator: string): string {
  return scalarText(node) ?? textsIn(node).join(separator);
}

function textsIn(node: Node | undefined): string[] {
  const text = scalarText(node);
  if (text !== undefined) return [text];
  if (node?.type === 'array') return (node.children ?? []).flatMap(textsIn);
  return propertiesOf(node).map(({ key, value }) => `${key}: ${textsIn(value).join('; ')}`);
}

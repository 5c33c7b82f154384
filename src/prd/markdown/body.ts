/** Reads what stands under a story's heading or task line: labelled fields, criteria and text. */
import type { Criterion, Dependency, Located, ReaderFinding, Story } from '../model';
import { humanReviewOf, looksLikeCommand, priorityOf, statusOf } from '../vocabulary';
import { labelMeaning, type LabelMeaning } from './labels';
import type { Line } from './lines';
import { type Item, located, readHeading, readItem, readLabel, textFrom } from './syntax';

/** What the bullets that follow belong to. */
type Part = LabelMeaning | 'start' | 'other';

export function readBody(story: Story, lines: Line[], findings: ReaderFinding[]): void {
  const hasCriteriaLabel = lines.some((line) => line.kind === 'text' && partStartedBy(line) === 'criteria');
  const description: string[] = [];
  let part: Part = 'start';
  let open: { criterion: Criterion; indent: number } | undefined;

  for (const line of lines) {
    if (line.kind === 'hidden') continue;
    if (line.kind === 'code' || line.text.trim() === '') {
      if (part === 'checks' && line.kind === 'code') story.checks.push(...commandsIn(line));
      else description.push(line.text);
      continue;
    }
    const item = readItem(line);
    const label = item?.box ? undefined : readLabel(line, item?.textStart ?? line.start);
    const meaning = label && labelMeaning(label.name);
    // Among labelled criteria, "- Status: shown in the header" is one of them.
    const isField = meaning && !(item && part === 'criteria' && meaning !== 'dependsOn');
    if (isField && readField(story, meaning, label.value, findings)) {
      open = undefined;
      continue;
    }
    const started = partStartedBy(line);
    if (started) {
      [part, open] = [started, undefined];
      if (meaning === 'description' && label) description.push(label.value.value);
      else if (meaning === 'criteria' && label?.value.value) {
        story.criteria.push({ text: label.value.value, span: label.value.span });
      } else if (started === 'other') description.push(line.text);
    } else if (item && !item.box && (part === 'checks' || part.endsWith('ependsOn'))) {
      const value = located(textFrom(line, item.textStart), item.textStart);
      if (!readField(story, part as LabelMeaning, value, findings)) description.push(line.text);
    } else if (open && !item?.box && continues(line, item, open)) {
      const more = textFrom(line, item?.textStart ?? line.start);
      open.criterion.text += item && !open.criterion.text.endsWith(':') ? `; ${more}` : ` ${more}`;
    } else if (item && (item.box ?? (part === 'criteria' || (!hasCriteriaLabel && part !== 'other')))) {
      const { value, span } = located(textFrom(line, item.textStart), item.textStart);
      open = { criterion: { text: value, span, box: item.box }, indent: item.indent };
      story.criteria.push(open.criterion);
    } else {
      open = undefined;
      if (!/^\s*(?:-{3,}|\*{3,}|_{3,})\s*$/.test(line.text)) description.push(line.text);
    }
  }
  story.description = description
    .join('\n')
    .replace(/\n{3,}/g, '\n\n')
    .trim();
}

/** A sub-heading or a label starts a part. Words before a colon count as a label only if we know them. */
function partStartedBy(line: Line): Part | undefined {
  const heading = readHeading(line);
  if (heading) return labelMeaning(textFrom(line, heading.textStart)) ?? 'other';
  const item = readItem(line);
  const label = item?.box ? undefined : readLabel(line, item?.textStart ?? line.start);
  if (!label) return undefined;
  const meaning = labelMeaning(label.name);
  const isEmpty = label.value.value === '';
  if (item) return isEmpty && meaning === 'criteria' ? meaning : undefined;
  if (meaning && (isEmpty || meaning === 'criteria' || meaning === 'description')) return meaning;
  return /^(?:\*\*|__)/.test(line.text) ? 'other' : undefined;
}

function continues(line: Line, item: Item | undefined, open: { indent: number }): boolean {
  return item ? item.indent > open.indent : line.text.search(/\S/) > open.indent;
}

/** Returns false when the value is not what the label promises, so that the line stays text. */
function readField(story: Story, meaning: LabelMeaning, field: Located, findings: ReaderFinding[]): boolean {
  const { value, span } = field;
  if (value === '' || story.source.kind === 'json') return false;
  switch (meaning) {
    case 'dependsOn':
    case 'looseDependsOn': {
      const dependencies = dependenciesIn(field, meaning === 'looseDependsOn');
      for (const dependency of dependencies) story.dependsOn.push(dependency);
      return meaning === 'dependsOn' && (dependencies.length > 0 || /^(?:none|n\/a|-|—)\.?$/i.test(value));
    }
    case 'priority':
      story.priority = priorityOf(value) ?? story.priority;
      return priorityOf(value) !== undefined;
    case 'type':
      if (!/^`?[a-z]+`?$/i.test(value)) return false;
      story.type = value.replaceAll('`', '').toLowerCase();
      return true;
    case 'specFile':
      story.specFile = pathIn(field) ?? story.specFile;
      return pathIn(field) !== undefined;
    case 'humanReview':
      story.humanReview = humanReviewOf(value);
      return true;
    case 'checks': {
      const commands = quotedIn(value);
      if (commands.length === 0 && looksLikeCommand(value)) commands.push(value);
      story.checks = story.checks.concat(commands);
      return commands.length > 0;
    }
    case 'status': {
      const word = /\p{L}(?:[\p{L}_-]| (?=\p{L})){0,30}/u.exec(value);
      if (!word || story.source.status) return false;
      const known = [word[0], word[0].split(' ')[0] ?? ''].find(statusOf);
      if (known) story.source.status = located(known, span.start + word.index);
      else if (value.length < 20) findings.push(unknownStatus(field));
      return known !== undefined;
    }
    default:
      return false;
  }
}

export function unknownStatus({ value, span }: Located): ReaderFinding {
  const message = `Ralph does not know the status "${value}" and takes the story as pending. Write "done" if it is done.`;
  return { rule: 'unknown-status', span, message };
}

/** The IDs in a list or a sentence. A bare number counts only in a list of numbers, or after "Story". */
export function dependenciesIn({ value, span }: Located, isLoose: boolean): Dependency[] {
  // What follows an ID in brackets explains it: "US-001 (needs UTF-8)".
  const text = value.replace(/\([^()]*\)/g, (aside) => ' '.repeat(aside.length));
  if (/^\W*(?:none|n\/a|nothing)\b/i.test(text)) return [];
  const isNumbers = !/\p{L}/u.test(text.replace(/\band\b/gi, ''));
  const pattern = isNumbers
    ? /\d+(?:\.\d+)*/g
    : /(?<=\b(?:story|task) #?)\d+(?:\.\d+)*|(?<![\w@/.-])[a-z]+(?:-[a-z]+)*[-_]?\d+(?:[-.]?[a-z\d]+)*|\bUS-[a-z]+\b/gi;
  return [...text.slice(0, 10_000).matchAll(pattern)].map((match) => ({
    ...located(match[0], span.start + match.index),
    isLoose: isLoose || !/-|^\d/.test(match[0]),
  }));
}

/** A path alone, in backticks or as a link's target. A URL or a sentence is none. */
export function pathIn({ value, span }: Located): Located | undefined {
  const match = /^`([^`#]+)(?:#[^`]*)?`$|^\[[^\]]*\]\(([^()#]+)(?:#[^()]*)?\)$|^([^\s#]+)(?:#\S*)?$/.exec(
    value,
  );
  const path = match?.[1] ?? match?.[2] ?? match?.[3];
  if (!path || path.includes('://') || !/\.\w+$|\/.{4}/.test(path.slice(-200))) return undefined;
  return located(path, span.start + value.lastIndexOf(path));
}

function quotedIn(text: string): string[] {
  return [...text.matchAll(/``(.+?)``|`([^`]+)`/g)].map((match) => (match[1] ?? match[2] ?? '').trim());
}

/** The command on a line of a list of checks, if it holds one. */
export function commandsIn(line: Line): string[] {
  if (line.kind === 'hidden') return [];
  const item = line.kind === 'code' ? undefined : readItem(line);
  if (line.kind !== 'code' && !item) return [];
  const text = textFrom(line, item?.textStart ?? line.start).replace(/^\$ /, '');
  const quoted = line.kind === 'code' ? undefined : quotedIn(text)[0];
  // "- `./check --all` - Runs everything" leads with its command; "- No `any` types" holds none.
  if (quoted)
    return (text.startsWith('`') && quoted.includes(' ')) || looksLikeCommand(quoted) ? [quoted] : [];
  return looksLikeCommand(text) ? [text] : [];
}

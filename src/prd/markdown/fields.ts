/** Reads the value after a label: dependencies, a priority, a path, commands. */
import type { Dependency, Located, ReaderFinding, Story } from '../model';
import { humanReviewOf, looksLikeCommand, priorityOf, statusOf, unknownStatus } from '../vocabulary';
import type { LabelMeaning } from './labels';
import type { Line } from './lines';
import { located, readItem, textFrom } from './syntax';

const NO_DEPENDENCY = /^(?:none|n\/a|-|—)\.?$/i;

const STATUS_WORDS = /\p{L}(?:[\p{L}_-]| (?=\p{L})){0,30}/u;

const NUMBERS = /\d+(?:\.\d+)*/g;

/** "Story 2", `US-001` or `US-ABC`, but no part of a package name or a path. */
const IDS_IN_PROSE =
  /(?<=\b(?:story|task) #?)\d+(?:\.\d+)*|(?<![\w@/.-])[a-z]+(?:-[a-z]+)*[-_]?\d+(?:[-.]?[a-z\d]+)*|\bUS-[a-z]+\b/gi;

const QUOTED_LINKED_OR_BARE_PATH =
  /^`([^`#]+)(?:#[^`]*)?`$|^\[[^\]]*\]\(([^()#]+)(?:#[^()]*)?\)$|^([^\s#]+)(?:#\S*)?$/;

const CODE_SPANS = /(?<!`)(`{1,5})(?!`)(.+?)(?<!`)\1(?!`)/g;

/** Returns false when the value is not what the label promises, so that the line stays text. */
export function readField(
  story: Story,
  meaning: LabelMeaning,
  field: Located,
  findings: ReaderFinding[],
): boolean {
  const { value, span } = field;
  if (value === '' || story.source.kind === 'json') return false;
  switch (meaning) {
    case 'dependsOn':
    case 'looseDependsOn': {
      const dependencies = dependenciesIn(field, meaning === 'looseDependsOn');
      for (const dependency of dependencies) story.dependsOn.push(dependency);
      return meaning === 'dependsOn' && (dependencies.length > 0 || NO_DEPENDENCY.test(value));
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
      const word = STATUS_WORDS.exec(value);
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

/** The IDs in a list or a sentence. A bare number counts only in a list of numbers, or after "Story". */
export function dependenciesIn({ value, span }: Located, isLoose: boolean): Dependency[] {
  // What follows an ID in brackets explains it: "US-001 (needs UTF-8)".
  const text = value.replace(/\([^()]*\)/g, (aside) => ' '.repeat(aside.length));
  if (/^\W*(?:none|n\/a|nothing)\b/i.test(text)) return [];
  const isNumbers = !/\p{L}/u.test(text.replace(/\band\b/gi, ''));
  const pattern = isNumbers ? NUMBERS : IDS_IN_PROSE;
  return [...text.slice(0, 10_000).matchAll(pattern)].map((match) => ({
    ...located(match[0], span.start + match.index),
    isLoose: isLoose || !/-|^\d/.test(match[0]),
  }));
}

/** A path alone, in backticks or as a link's target. A URL or a sentence is none. */
export function pathIn({ value, span }: Located): Located | undefined {
  const match = QUOTED_LINKED_OR_BARE_PATH.exec(value);
  const path = match?.[1] ?? match?.[2] ?? match?.[3];
  if (!path || path.includes('://') || !/\.\w+$|\/.{4}/.test(path.slice(-200))) return undefined;
  return located(path, span.start + value.lastIndexOf(path));
}

function quotedIn(text: string): string[] {
  return [...text.matchAll(CODE_SPANS)].map((match) => (match[2] ?? '').trim());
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

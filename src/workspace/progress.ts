/** The progress file: what each story leaves for the next. Only a revert takes anything out. */
import { existsSync, readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { unlessMissing } from '../base/errors';
import { oneLine, shorten } from '../base/text';
import { lineEnding } from '../prd/text';
import { bareWord } from '../prd/vocabulary';
import { featureName, type PrdFile } from './prdFile';
import { withoutTwins } from './twins';

export interface Memory {
  patterns: string[];
  recent: string[];
}

export interface ProgressEntry {
  heading: string;
  body: string;
  patterns?: string[];
}

const PATTERNS_HEADING = /^\uFEFF?#{1,3}[ \t]+Codebase[ \u00a0]Patterns.*$/im;
const RECENT_ENTRIES = 3;
const LONGEST_PATTERN = 400;

export function progressPathFor(file: PrdFile, allPrds: readonly PrdFile[]): string {
  const folder = dirname(file.path);
  const own = join(folder, `progress-${featureName(file)}.txt`);
  const neighbours = withoutTwins(allPrds).filter(
    ({ path, prd }) => dirname(path) === folder && prd.stories.length > 0,
  );
  // The shared name goes to the folder's plain prd.json, or else its prd.md.
  const owner = ['prd.json', 'prd.md'].flatMap((name) =>
    neighbours.filter(({ path }) => basename(path).toLowerCase() === name),
  )[0];
  const isOneOfSeveral = neighbours.some(({ path }) => path !== file.path) && owner?.path !== file.path;
  if (isOneOfSeveral || existsSync(own)) return own;
  const names = unlessMissing(() => readdirSync(folder)) ?? [];
  const standing = ['progress.txt', 'prd-progress.txt'].flatMap((known) =>
    names.filter((name) => name.toLowerCase() === known),
  );
  return join(folder, standing[0] ?? 'progress.txt');
}

export function newProgress(title: string | undefined, eol = '\n'): string {
  return [
    `# Ralph progress${title ? `: ${oneLine(title)}` : ''}`,
    '',
    '## Codebase Patterns',
    '',
    '---',
    '',
  ].join(eol);
}

function patternsSection(text: string): { start: number; end: number } | undefined {
  const heading = PATTERNS_HEADING.exec(text);
  if (!heading) return undefined;
  const start = heading.index + heading[0].length;
  const next = /^(?:#{1,2} |-{3,}[ \t]*$|={3,}[ \t]*$)/gm;
  next.lastIndex = start;
  return { start, end: next.exec(text)?.index ?? text.length };
}

export function patternsIn(text: string): string[] {
  const section = patternsSection(text);
  const lines = section ? text.slice(section.start, section.end).split(/\r\n|\n|\r/) : [];
  return lines.map((line) => line.trim().replace(/^[-*] +/, '')).filter(Boolean);
}

export function memoryOf(text: string): Memory {
  const section = patternsSection(text);
  const rest = section
    ? text.slice(0, text.lastIndexOf('\n', section.start - 1) + 1) + text.slice(section.end)
    : text;
  // Only the end can hold the last entries, however long the file is.
  const tail = rest.slice(-200_000).replace(/\r\n?/g, '\n');
  const ruled = tail.split(/^(?:-{3,}|={3,})[ \t]*$/m);
  const entries = ruled.flatMap((block) => block.split(/^(?=## )/m)).map((entry) => entry.trim());
  const isEntry = (entry: string): boolean =>
    entry !== '' && !/^\uFEFF?# [^\n]*(?:\n+Started:.*)?$/.test(entry);
  return { patterns: patternsIn(text), recent: entries.filter(isEntry).slice(-RECENT_ENTRIES) };
}

export function withEntry(
  existing: string | undefined,
  title: string | undefined,
  entry: ProgressEntry,
): string {
  const text = withPatterns(existing?.trim() ? existing : newProgress(title), entry.patterns ?? []);
  const eol = lineEnding(text);
  // An agent's words must not be able to end the entry or start a section.
  const body = entry.body
    .trim()
    .split(/\r\n|\n|\r/)
    .map((line) => line.replace(/^(?=#{1,3} |-{3}|={3})/, '  '));
  const endsInRule = /(?:^|[\r\n])-{3,}$/.test(text.slice(-200).trimEnd());
  const lines = [
    ...(endsInRule ? [] : ['', '---']),
    '',
    `## ${oneLine(entry.heading)}`,
    ...body,
    '',
    '---',
    '',
  ];
  return text + (/[\r\n]$/.test(text) ? '' : eol) + lines.join(eol);
}

export function withoutPatterns(text: string, patterns: readonly string[]): string {
  const section = patternsSection(text);
  if (!section) return text;
  const gone = new Set(patterns.map((pattern) => bareWord(shorten(oneLine(pattern), LONGEST_PATTERN))));
  const kept = text
    .slice(section.start, section.end)
    .replace(/(?:\r\n|\n|\r)[-*] .*/g, (line) => (gone.has(bareWord(line)) ? '' : line));
  return text.slice(0, section.start) + kept + text.slice(section.end);
}

function withPatterns(text: string, patterns: string[]): string {
  if (patterns.length === 0) return text;
  const known = new Set(patternsIn(text).map(bareWord));
  const fresh = patterns
    .map((pattern) => shorten(oneLine(pattern), LONGEST_PATTERN))
    .filter((pattern) => !known.has(bareWord(pattern)) && known.add(bareWord(pattern)));
  if (fresh.length === 0) return text;
  const eol = lineEnding(text);
  const added = fresh.map((pattern) => `${eol}- ${pattern}`).join('');
  const section = patternsSection(text);
  if (section) {
    const at = section.start + text.slice(section.start, section.end).trimEnd().length;
    return text.slice(0, at) + added + text.slice(at);
  }
  const at = /^\uFEFF?(?:# .*(?:\r\n|\n|\r)+)?/.exec(text)?.[0].length ?? 0;
  return `${text.slice(0, at)}## Codebase Patterns${added}${eol}${eol}---${eol}${eol}${text.slice(at)}`;
}

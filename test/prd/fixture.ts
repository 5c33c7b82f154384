import { expect } from 'vitest';
import { lint } from '../../src/prd/lint';
import type { Prd, Story, TextEdit } from '../../src/prd/model';
import { formatOf, parsePrd } from '../../src/prd/parse';
import { applyEdits } from '../../src/prd/text';

const CARETS = /^ *\^+(?: .*)?\n/gm;

/** Removes the first line break and the indentation of a fixture that starts on its own line. */
export function dedent(fixture: string): string {
  const indent = /^\n( *)/.exec(fixture)?.[1];
  if (indent === undefined) return fixture;
  return fixture
    .slice(1)
    .replace(/ *$/, '')
    .replace(new RegExp(`^${indent}`, 'gm'), '');
}

export function read(fixture: string): Prd {
  const text = dedent(fixture);
  return parsePrd(text, formatOf('', text));
}

/** Each story as `[x] ID: title`. */
export function outline(fixture: string): string[] {
  return read(fixture).stories.map(
    ({ done, skipped, id, title }) => `[${done ? 'x' : skipped ? '-' : ' '}] ${id}: ${title}`,
  );
}

export function storyOf(prd: Prd, index = 0): Story {
  const story = prd.stories[index];
  if (!story) throw new Error(`No story ${index} in:\n${prd.text}`);
  return story;
}

export function criteriaOf(story: Story): string[] {
  return story.criteria.map(({ text }) => text);
}

export function edited(fixture: string, change: (prd: Prd, first: Story) => TextEdit[]): string {
  const prd = read(fixture);
  return applyEdits(prd.text, change(prd, storyOf(prd)));
}

/** Tiny fixtures have no criteria, so that advice is off unless it is asked for. */
export const NO_ADVICE = { 'no-criteria': 'off' } as const;

export function problemsIn(fixture: string, severities: object = NO_ADVICE): string[] {
  return lint(read(fixture), { severities }).map(({ rule, severity }) => `${severity} ${rule}`);
}

/**
 * Asserts that the rule reports just what the carets mark, each with a message that holds the words after
 * them. Without `after` there must be no fix; with it, the first fix gives that text, which passes the rule.
 */
export function checkRule(rule: string, { before, after }: { before: string; after?: string }): void {
  const marked = dedent(before);
  const prd = read(marked.replace(CARETS, ''));
  const problemsOf = (each: Prd): ReturnType<typeof lint> => lint(each).filter((one) => one.rule === rule);
  const problems = problemsOf(prd);
  expect(problems).toMatchObject([...marked.matchAll(CARETS)].map((mark) => markedProblem(marked, mark)));

  const fix = problems[0]?.fix;
  const fixed = fix && applyEdits(prd.text, fix.edits);
  expect(fixed).toBe(after && dedent(after));
  if (fixed) expect(problemsOf(read(fixed))).toEqual([]);
}

function markedProblem(marked: string, { 0: line, index }: RegExpExecArray): object {
  const above = marked.slice(0, index).replace(CARETS, '');
  const lineStart = above.lastIndexOf('\n', above.length - 2) + 1;
  const width = /\^+/.exec(line)?.[0].length ?? 0;
  const column = line.indexOf('^');
  return {
    span: { start: lineStart + column, end: lineStart + column + width },
    message: expect.stringContaining(line.slice(column + width).trim()),
  };
}

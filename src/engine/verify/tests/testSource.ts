/** Finds a test in its file by its title and its indentation, which works for any language. */
import type { TestResult } from '../../../testRunners/results';

export interface TestSource {
  /** Counted from 1. */
  line: number;
  code: string;
}

function escaped(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&');
}

/** The name of the function that a test is, in the languages where it is one. */
export function functionOf({ file, suite, title }: TestResult): string | undefined {
  // A subtest of Go stands in the function that follows its package.
  const name = file === undefined && suite[1]?.startsWith('Test') ? suite[1] : title;
  return /^[\p{L}\p{N}_]+(?=$|[[(])/u.exec(name)?.[0];
}

/** Undefined for a test whose title is computed. */
export function sourceOf(text: string | undefined, test: TestResult): TestSource | undefined {
  if (text === undefined || !test.title || test.title.length > 500) return undefined;
  const name = functionOf(test);
  const title = escaped(test.title).replace(/['"`]/g, '\\\\?$&');
  const starts = new RegExp(
    [
      String.raw`(?:\b(?:it|test|specify)(?:\.\w+)*\(|^)\s*(['"\x60])${title}\1\s*(?:,|do\b)`,
      name && String.raw`\b(?:def|func|fn|fun|void) ${name}\b`,
    ]
      .filter(Boolean)
      .join('|'),
  );
  const lines = text.split(/\r?\n/);
  // Of several tests with this title, the first after its innermost suite.
  const suiteAt = Math.max(
    0,
    lines.findIndex((line) => line.includes(test.suite.at(-1) ?? '')),
  );
  const found = [suiteAt, 0]
    .map((from) => lines.findIndex((line, index) => index >= from && starts.test(line)))
    .find((index) => index >= 0);
  if (found === undefined) return undefined;
  // A formatter may have put the title on a line of its own.
  const start = /^\s*['"`]/.test(lines[found] ?? '') ? Math.max(0, found - 1) : found;
  return { line: start + 1, code: blockAt(lines, start) };
}

/** A line with those that are indented under it, and the ones that close it. */
export function blockAt(lines: readonly string[], start: number): string {
  const depth = lines[start]?.search(/\S/) ?? 0;
  let end = start + 1;
  for (; end < lines.length; end++) {
    const line = lines[end] ?? '';
    const indent = line.search(/\S/);
    if (indent >= 0 && (indent < depth || (indent === depth && !/^\s*[)\]{}.]/.test(line)))) break;
  }
  return lines.slice(start, end).join('\n').trimEnd();
}

export function withoutComments(text = ''): string {
  return text.replaceAll('\r', '').replace(/^[ \t]*\/\*[^]*?\*\/|^[ \t]*(?:\/\/(?!go:)|#(?![[!])).*/gm, '');
}

/** What is left of code once a formatter cannot change it any more. */
export function bare(code = ''): string {
  return withoutComments(code)
    .replace(/\s(?:\/\/|#) [^'"`\n]*$/gm, '')
    .replace(/[\s;,()]/g, '')
    .replace(/['`]/g, '"');
}

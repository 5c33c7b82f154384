import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { LONGEST_MESSAGE, type TestResult } from '../results';
import { type FileSelection, REPORT_SUFFIX, SELECTION_FILE } from './contract';

export function readSelection(): FileSelection | undefined {
  const path = join(__dirname, SELECTION_FILE);
  return existsSync(path) ? (JSON.parse(readFileSync(path, 'utf8')) as FileSelection) : undefined;
}

/** Notes that a runner has begun in this process, and returns the function that records its results. */
export function beginReport(): (results: readonly TestResult[]) => void {
  const path = join(__dirname, `${process.pid}-${Date.now()}${REPORT_SUFFIX}`);
  writeFileSync(path, '');
  // A runner that a test starts runs none of the project's tests.
  const own = ` --require ${JSON.stringify(__filename.replace(/\\/g, '/'))}`;
  const others = ` ${process.env.NODE_OPTIONS ?? ''}`.replace(own, '').trim();
  if (others) process.env.NODE_OPTIONS = others;
  else delete process.env.NODE_OPTIONS;
  return (results) => writeFileSync(path, JSON.stringify(results));
}

/** Whatever a test has thrown. */
export function messageOf(error: unknown): string {
  const { name, message } = Object(error) as { name?: unknown; message?: unknown };
  const parts = [name, message ?? error].filter((part) => typeof part === 'string');
  return parts.join(': ').slice(0, LONGEST_MESSAGE);
}

/** Writes a module that hands a runner something from this script, and returns its path. */
export function expose(file: string, value: unknown): string {
  const path = join(__dirname, `${process.pid}-${file}`);
  Object.defineProperty(globalThis, Symbol.for(file), { value });
  writeFileSync(path, `module.exports = globalThis[Symbol.for(${JSON.stringify(file)})];\n`);
  return path;
}

/** Adds options to the runner's command line. With files, those take the place of the paths that it has. */
export function addArguments(options: readonly string[], files?: readonly string[]): void {
  const end = process.argv.includes('--') ? process.argv.indexOf('--') : process.argv.length;
  const own = process.argv.slice(2, end);
  const isPath = (word: string, index: number): boolean =>
    !/^-[^=]*$/.test(own[index - 1] ?? '') && !word.startsWith('-') && existsSync(word);
  const kept = files ? own.filter((word, index) => !isPath(word, index)) : own;
  process.argv.splice(2, own.length, ...kept, ...options, ...(files ?? []));
}

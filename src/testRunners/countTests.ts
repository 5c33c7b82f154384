/** Follows a check with every runner's reader, since a script may start any of them. */
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { cargo } from './cargo';
import { go } from './go';
import { junitFiles } from './junit';
import { listeners } from './listeners';
import { maven } from './maven';
import { pytest } from './pytest';
import type { TestResult } from './results';
import type { CheckToRead, Reader } from './runner';

const RUNNERS = [listeners, pytest, go, cargo, maven];
const LONGEST_LINE = 64 * 1024;

export class TestCounter {
  readonly scratch = mkdtempSync(join(tmpdir(), 'ralph-tests-'));
  readonly command: string;
  readonly env: NodeJS.ProcessEnv = {};
  private readonly readers: Reader[];
  private readonly junit?: Reader;
  private pending = '';

  constructor(request: Omit<CheckToRead, 'scratch'>) {
    const check = { ...request, scratch: this.scratch };
    this.readers = RUNNERS.flatMap((runner) => runner(check) ?? []);
    this.junit = junitFiles(check);
    for (const { env } of this.readers) Object.assign(this.env, env);
    this.command = this.readers.find(({ command }) => command)?.command ?? check.command;
  }

  /** Takes stdout as it comes, and returns what to show. No text means that the stream has ended. */
  read(text?: string): string {
    const lines = (this.pending + (text ?? '')).split(/(?<=\n)/);
    const last = lines.at(-1) ?? '';
    const isOpen = text !== undefined && !last.endsWith('\n') && last.length < LONGEST_LINE;
    this.pending = isOpen ? (lines.pop() ?? '') : '';
    return lines
      .map((line) =>
        this.readers.reduce((shown, { onLine }) => (shown && onLine ? onLine(shown) : shown), line),
      )
      .join('');
  }

  get isCutShort(): boolean {
    return this.readers.some((reader) => reader.isCutShort?.());
  }

  results(): TestResult[] {
    const known = this.readers.flatMap((reader) => reader.results());
    // A runner that Ralph knows may write the project's JUnit files too.
    const names = new Set(
      known.flatMap(({ suite, title }) => [
        title,
        [...suite, title].join(' '),
        [...suite, title].join(' > '),
      ]),
    );
    return [...known, ...(this.junit?.results() ?? []).filter(({ title }) => !names.has(title.trim()))];
  }

  dispose(): void {
    rmSync(this.scratch, { recursive: true, force: true });
  }
}

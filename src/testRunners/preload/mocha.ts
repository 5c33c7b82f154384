import { realpathSync } from 'node:fs';
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import type { TestResult } from '../results';
import { beginReport, messageOf, readSelection } from './report';

interface MochaTest {
  file?: string;
  type?: string;
  titlePath(): string[];
}

interface Runner {
  on(event: string, listener: (test: MochaTest, error?: unknown) => void): void;
}

interface Mocha {
  files: string[];
  loadFilesAsync: (this: Mocha, ...args: unknown[]) => unknown;
  run: (this: Mocha, ...args: unknown[]) => Runner;
}

const OUTCOMES = { pass: 'passed', fail: 'failed', pending: 'skipped' } as const;

/** Mocha has one reporter, which is the user's. So this listens to the run itself. */
export function followMocha(): void {
  const loaded = createRequire(realpathSync(process.argv[1] ?? ''))('mocha') as { default?: unknown };
  const { prototype } = (loaded.default ?? loaded) as { prototype: Mocha };
  const { loadFilesAsync, run } = prototype;
  const others = new Set(readSelection()?.others);
  let report: ReturnType<typeof beginReport> | undefined;
  // Not before: the first process may only start the one that runs the tests.
  const begin = (mocha: Mocha): void => {
    report ??= beginReport();
    mocha.files = mocha.files.filter((file) => !others.has(resolve(file)));
  };
  prototype.loadFilesAsync = function (...args) {
    begin(this);
    return loadFilesAsync.apply(this, args);
  };
  prototype.run = function (...args) {
    begin(this);
    const runner = run.apply(this, args);
    const results: TestResult[] = [];
    for (const [event, outcome] of Object.entries(OUTCOMES))
      runner.on(event, (test, error) => {
        const suite = test.titlePath();
        const title = suite.pop() ?? '';
        results.push({
          file: test.file,
          suite,
          title: test.type === 'hook' ? '' : title,
          outcome,
          message: error ? messageOf(error) : undefined,
        });
      });
    runner.on('end', () => report?.(results));
    return runner;
  };
}

import Module from 'node:module';
import { LONGEST_MESSAGE, type TestResult } from '../results';
import { beginReport, messageOf, readSelection } from './report';

interface JestFile {
  testFilePath: string;
  failureMessage?: string | null;
  testExecError?: unknown;
  testResults: {
    ancestorTitles: string[];
    title: string;
    status: string;
    failing?: boolean;
    failureMessages: string[];
  }[];
}

interface JestRunner {
  on?(event: string, listener: (data: [{ path: string }, JestFile & { message?: string }]) => void): unknown;
  runTests: (this: JestRunner, tests: { path: string }[], ...args: unknown[]) => unknown;
}

/** Whatever starts Jest loads its runner. Listening there leaves the project's reporters and processors alone. */
export function followJest(): void {
  const prototype = Module.prototype as unknown as { load: (this: Module, path: string) => void };
  const { load } = prototype;
  prototype.load = function (path) {
    load.call(this, path);
    if (/[\\/]jest-runner[\\/]build[\\/]index\.js$/.test(path))
      listen((this.exports as { default: { prototype: JestRunner } }).default.prototype);
  };
}

function listen(prototype: JestRunner): void {
  const { runTests } = prototype;
  const others = new Set(readSelection()?.others);
  const results: TestResult[] = [];
  let report: ReturnType<typeof beginReport> | undefined;
  prototype.runTests = function (tests, ...args) {
    // With `bail`, Jest exits in the middle of its run.
    if (!report) process.on('exit', () => results.length > 0 && report?.(results));
    report ??= beginReport();
    this.on?.('test-file-success', ([, file]) => results.push(...resultsOf(file)));
    this.on?.('test-file-failure', ([{ path }, error]) =>
      results.push({ file: path, suite: [], title: '', outcome: 'failed', message: messageOf(error) }),
    );
    return runTests.call(
      this,
      tests.filter(({ path }) => !others.has(path)),
      ...args,
    );
  };
}

function resultsOf({
  testFilePath: file,
  testExecError,
  failureMessage,
  testResults,
}: JestFile): TestResult[] {
  const tests = testResults.map(
    ({ ancestorTitles, title, status, failing, failureMessages }): TestResult => ({
      file,
      suite: ancestorTitles,
      title,
      outcome: status === 'failed' ? 'failed' : status === 'passed' && !failing ? 'passed' : 'skipped',
      message: failureMessages[0]?.slice(0, LONGEST_MESSAGE),
    }),
  );
  const message = failureMessage?.slice(0, LONGEST_MESSAGE);
  return testExecError ? [...tests, { file, suite: [], title: '', outcome: 'failed', message }] : tests;
}

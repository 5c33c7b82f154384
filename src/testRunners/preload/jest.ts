import { LONGEST_MESSAGE, type TestResult } from '../results';
import { addArguments, beginReport, expose, readSelection } from './report';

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

/** `--json` would print a line of its own. A results processor prints nothing. */
export function followJest(): void {
  if (process.argv.some((word) => word.startsWith('--testResultsProcessor'))) return;
  const report = beginReport();
  const processor = (all: { testResults: JestFile[] }): unknown => {
    report(all.testResults.flatMap(resultsOf));
    return all;
  };
  const patterns = readSelection()?.wanted.map((path) => path.replace(/[^\w/]/g, '.'));
  const mayFindNone =
    patterns && !process.argv.includes('--passWithNoTests') ? ['--passWithNoTests=true'] : [];
  addArguments([`--testResultsProcessor=${expose('jest.cjs', processor)}`, ...mayFindNone], patterns);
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

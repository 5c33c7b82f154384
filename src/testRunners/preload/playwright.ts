import { LONGEST_MESSAGE, type TestResult } from '../results';
import { addArguments, beginReport, expose, readSelection } from './report';

interface PlaywrightTest {
  location: { file: string };
  expectedStatus: string;
  results: { error?: { message?: string } }[];
  /** The root, the project, the file, the groups and its own. */
  titlePath(): string[];
  outcome(): 'skipped' | 'expected' | 'unexpected' | 'flaky';
}

/** Playwright Test adds the reporter that this variable names to the project's own. */
export function followPlaywright(): void {
  if (process.argv[2] !== 'test' || process.argv.includes('--list') || process.env.PW_TEST_REPORTER) return;
  const report = beginReport();
  const files = readSelection()?.wanted.map((path) => path.replace(/[^\w/]/g, '.'));
  if (files) addArguments(['--pass-with-no-tests'], files);
  const unloaded: TestResult[] = [];
  let tests: PlaywrightTest[] = [];
  class Listener {
    printsToStdio = (): boolean => false;
    onBegin = (_: unknown, suite: { allTests(): PlaywrightTest[] }): void => void (tests = suite.allTests());
    onEnd = (): void => report([...tests.map(resultOf), ...unloaded]);
    onError({ location, message }: { location?: { file: string }; message?: string }): void {
      if (location) unloaded.push({ file: location.file, suite: [], title: '', outcome: 'failed', message });
    }
  }
  process.env.PW_TEST_REPORTER = expose('playwright.cjs', Listener);
}

function resultOf(test: PlaywrightTest): TestResult {
  const [, project = '', , ...titles] = test.titlePath();
  const outcome = test.outcome();
  return {
    file: test.location.file,
    suite: [project, ...titles.slice(0, -1)].filter(Boolean),
    title: titles.at(-1) ?? '',
    outcome:
      outcome === 'unexpected'
        ? 'failed'
        : outcome === 'skipped' || test.expectedStatus !== 'passed'
          ? 'skipped'
          : 'passed',
    message:
      outcome === 'unexpected' ? test.results.at(-1)?.error?.message?.slice(0, LONGEST_MESSAGE) : undefined,
  };
}

import { join, posix } from 'node:path';
import { readBytes } from '../workspace/files';
import { readJunit } from './junit';
import type { TestResult } from './results';
import { quoted, type Runner, withOptions } from './runner';

export const pytest: Runner = (check) => {
  const report = join(check.scratch, 'pytest.xml');
  const names = [...new Set(check.only?.tests.map(({ file = '' }) => posix.basename(file)))];
  // A path would add to those on the command line, but a keyword narrows them.
  const canNarrow =
    names.length > 0 && names.length < 200 && names.every((name) => /^[\w.-]+\.py$/.test(name));
  return {
    env: withOptions(
      'PYTEST_ADDOPTS',
      // The older format names each test's file.
      `--junitxml=${quoted(report)} -o junit_family=xunit1`,
      check.only && '--continue-on-collection-errors',
      canNarrow && `-k "${names.join(' or ')}"`,
    ),
    onLine: (line) => (line.includes('generated xml file') && line.includes(check.scratch) ? '' : line),
    results: () => readJunit(check, readBytes(report)).map(withoutModule),
  };
};

/** The report names a test's module twice, and a file that could not load as a test. */
function withoutModule(test: TestResult): TestResult {
  if (test.suite.length === 0) return { ...test, title: '' };
  const parts = test.suite[0]?.split('.') ?? [];
  const moduleAt = parts.lastIndexOf(posix.basename(test.file ?? '', '.py'));
  return { ...test, suite: parts.slice(moduleAt + 1) };
}

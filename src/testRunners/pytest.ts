import { join, posix } from 'node:path';
import { readBytes, readText } from '../workspace/files';
import { readJunit } from './junit';
import type { TestResult } from './results';
import { quoted, type Runner, withOptions } from './runner';

/** For a command that sets PYTHONPATH itself. Where Ralph's listener loads, that takes these options out again. */
export const pytest: Runner = (check) => {
  const report = join(check.scratch, 'pytest.xml');
  // Its own report would take the place of the project's.
  const settings = ['pytest.ini', 'pyproject.toml', 'setup.cfg', 'tox.ini'].map((name) =>
    readText(join(check.folder, name)),
  );
  if ([...settings, check.env.PYTEST_ADDOPTS].some((text) => /--junit-?xml/.test(text ?? '')))
    return undefined;
  return {
    env: withOptions(
      check.env,
      'PYTEST_ADDOPTS',
      // The older format names each test's file.
      `--junitxml=${quoted(report)} -o junit_family=xunit1`,
      check.only && '--continue-on-collection-errors',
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

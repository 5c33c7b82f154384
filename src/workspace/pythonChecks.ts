/** Finds how a Python project runs its tests. */
import { existsSync, readdirSync } from 'node:fs';
import { join, posix } from 'node:path';
import { unlessMissing } from '../base/errors';
import { readText } from './files';
import { isInstalled } from './lockfiles';

const TEST_FILE = /^(?:test.*|.*_test)\.py$/;
const SETTINGS = [
  'pyproject.toml',
  'setup.cfg',
  'tox.ini',
  'Makefile',
  'requirements.txt',
  'requirements-dev.txt',
];
const MOST_READ = 20;

export function pythonChecks(folder: string): string[] {
  const has = (name: string): boolean => existsSync(join(folder, name));
  const text = (name: string): string => readText(join(folder, name)) ?? '';
  const files = ['.', 'tests', 'test'].flatMap((dir) =>
    (unlessMissing(() => readdirSync(join(folder, dir))) ?? [])
      .filter((name) => TEST_FILE.test(name) || name === 'conftest.py')
      .map((name) => posix.join(dir, name)),
  );
  const usesTox = has('tox.ini') && text('tox.ini').includes('[testenv');
  const namesPytest = (): boolean =>
    has('pytest.ini') || SETTINGS.some((name) => text(name).includes('pytest'));
  if (files.length === 0 && !usesTox && !has('pytest.ini') && !text('pyproject.toml').includes('pytest'))
    return [];

  const sources = files.slice(0, MOST_READ).map(text);
  const isUnittest =
    !namesPytest() &&
    sources.some((source) => /\bTestCase\b/.test(source)) &&
    !sources.some((source) => /\bpytest\b|^def test/m.test(source));
  const [dir = '.'] = files.map((path) => posix.dirname(path));
  const module = isUnittest
    ? `unittest${dir === '.' || has(`${dir}/__init__.py`) ? '' : ` discover -s ${dir}`}`
    : 'pytest';
  const manager = ['uv', 'poetry'].find((name) => has(`${name}.lock`));
  const throughManager = manager && [`${manager} run ${isUnittest ? 'python -m ' : ''}${module}`];
  if (throughManager && isInstalled(manager)) return throughManager;
  const own = ['.venv/bin/python', '.venv/Scripts/python.exe'].find(has);
  // cmd.exe takes a slash for the start of an option.
  if (own) return [`${own.endsWith('.exe') ? own.replaceAll('/', '\\') : own} -m ${module}`];
  // tox installs what the tests need. Where pytest is at hand it is quicker, and its tests can be counted.
  if (usesTox && isInstalled('tox') && !isInstalled('pytest')) return ['tox -e py'];
  if (throughManager && !isUnittest && !isInstalled('pytest')) return throughManager;
  return [`${process.platform === 'win32' ? 'python' : 'python3'} -m ${module}`];
}

/** Finds a project's own checks, for a run that names none. */
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'jsonc-parser';
import { unlessMissing } from '../base/errors';
import { readText } from './files';

const LOCKFILES = [
  { file: 'pnpm-lock.yaml', manager: 'pnpm', install: 'pnpm install --frozen-lockfile' },
  { file: 'yarn.lock', manager: 'yarn', install: 'yarn install' },
  { file: 'bun.lock', manager: 'bun', install: 'bun install' },
  { file: 'bun.lockb', manager: 'bun', install: 'bun install' },
  { file: 'package-lock.json', manager: 'npm', install: 'npm ci' },
];

// Of each group, the first script that exists. Quick checks come first.
const SCRIPT_GROUPS = [['typecheck', 'type-check', 'check-types', 'tsc'], ['lint'], ['build'], ['test']];

export function detectChecks(folder: string, root = folder): string[] {
  const has = (name: string): boolean => existsSync(join(folder, name));
  const found = [
    ...scriptChecks(folder, root),
    ...(has('Cargo.toml') ? ['cargo test'] : []),
    ...(has('go.mod') ? ['go vet ./...', 'go test ./...'] : []),
    ...pytestChecks(folder),
  ];
  // A Makefile beside another build system mostly wraps it.
  return found.length > 0 ? found : makeChecks(folder);
}

export function scriptsIn(packageJson: string | undefined): Record<string, string> {
  const manifest = parse(packageJson?.replace(/^\uFEFF/, '') ?? '') as { scripts?: object } | undefined;
  const entries = Object.entries(manifest?.scripts ?? {}) as [string, unknown][];
  const isReal = (entry: [string, unknown]): entry is [string, string] =>
    typeof entry[1] === 'string' && entry[1].trim() !== '' && !/no tests? specified/i.test(entry[1]);
  return Object.fromEntries(entries.filter(isReal));
}

function lockfileIn(...folders: string[]): (typeof LOCKFILES)[number] | undefined {
  return folders.flatMap((folder) => LOCKFILES.filter(({ file }) => existsSync(join(folder, file))))[0];
}

/** The command that installs the project's packages, going by its lockfile. */
export function installCommand(folder: string): string | undefined {
  return lockfileIn(folder)?.install ?? (existsSync(join(folder, 'uv.lock')) ? 'uv sync' : undefined);
}

/** Changes whenever the project's packages do. */
export function lockfilesText(...folders: string[]): string {
  const names = [
    ...LOCKFILES.map(({ file }) => file),
    'uv.lock',
    'poetry.lock',
    'requirements.txt',
    'Gemfile.lock',
  ];
  return folders.flatMap((folder) => names.map((name) => readText(join(folder, name)) ?? '')).join('\0');
}

function scriptChecks(folder: string, root: string): string[] {
  const scripts = scriptsIn(readText(join(folder, 'package.json')));
  const names = SCRIPT_GROUPS.flatMap((group) => group.find((name) => name in scripts) ?? []);
  const manager = (names.length > 0 && lockfileIn(folder, root)?.manager) || 'npm';
  // "bun test" is Bun's own runner, not the script.
  return names.map((name) =>
    name === 'test' && manager !== 'bun' ? `${manager} test` : `${manager} run ${name}`,
  );
}

function pytestChecks(folder: string): string[] {
  const isTest = (name: string): boolean => /^(?:test_.*|.*_test|conftest)\.py$/.test(name);
  const hasTests = ['.', 'tests', 'test'].some((name) =>
    unlessMissing(() => readdirSync(join(folder, name)))?.some(isTest),
  );
  const isConfigured =
    existsSync(join(folder, 'pytest.ini')) || readText(join(folder, 'pyproject.toml'))?.includes('pytest');
  if (!hasTests && !isConfigured) return [];
  if (existsSync(join(folder, 'uv.lock'))) return ['uv run pytest'];
  if (existsSync(join(folder, 'poetry.lock'))) return ['poetry run pytest'];
  if (existsSync(join(folder, '.venv/bin/python'))) return ['.venv/bin/python -m pytest'];
  return [process.platform === 'win32' ? 'python -m pytest' : 'python3 -m pytest'];
}

function makeChecks(folder: string): string[] {
  const makefile = readText(join(folder, 'Makefile')) ?? '';
  const targets = ['lint', 'test', 'check'].filter((target) =>
    new RegExp(`^${target}\\s*:(?!=)`, 'm').test(makefile),
  );
  return targets
    .filter((target) => target !== 'check' || !targets.includes('test'))
    .map((target) => `make ${target}`);
}

/** pytest exits 5 when it finds no tests. That proves nothing, and is no failure. */
export function ranNoTests(command: string, exitCode: number | undefined): boolean {
  return exitCode === 5 && /\bpytest\b/.test(command);
}

export function isLockfile(path: string): boolean {
  return /(?:^|\/)(?:[^/]+[.-]lock(?:b|\.json|\.yaml)?|go\.sum|npm-shrinkwrap\.json)$/.test(path);
}

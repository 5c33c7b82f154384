/** Tells a project's tests, with whatever steers them, from the code that they test. */
import { posix } from 'node:path';
import { tryParseJson } from '../../../base/json';
import { isLockfile } from '../../../workspace/lockfiles';

const TEST_FOLDER =
  /(?:^|\/)(?:_*(?:tests?|specs?|e2e|mocks?|fixtures?|snapshots?|testdata|test[_-](?:data|utils?|helpers?|fixtures)|goldens?)_*)\//i;
const TEST_NAME = /(?:^|\/)(?:tests?|test[_-][^/]*|[^/]*[._-](?:test|spec)s?|[^/]*(?:Tests?|Spec))\.\w+$/;
const EXPECTED_OUTPUT = /\.(?:snap|golden|ambr|expected|approved|verified)(?:\.\w+)?$/;
// A runner loads these by itself, so even a new one changes what old tests do.
const AMBIENT =
  /(?:^|\/)(?:__mocks__\/.*|(?:vitest|jest)\.[^/]*|\.mocharc[^/]*|mocha\.opts|conftest\.py|\.?pytest\.(?:ini|toml)|setup[._-]?tests?\.[^/]*|main_test\.go|vite\.config\.\w+|pyproject\.toml|setup\.cfg|tox\.ini)$/i;
const MANIFEST =
  /(?:^|\/)(?:package\.json|pnpm-workspace\.yaml|[tj]sconfig[^/]*\.json|vite\.config\.\w+|Cargo\.toml|go\.mod|pom\.xml|pyproject\.toml|setup\.cfg|tox\.ini|Makefile|\.git(?:ignore|attributes))$/;
const CODE = /\.(?:[cm]?[jt]sx?|vue|svelte|py|go|rs|rb|java|kt|cs|swift|php|exs?|dart|sh|c|h|cc|cpp)$/;

export function isCode(path: string): boolean {
  return CODE.test(path);
}

export function isTestSide(path: string): boolean {
  // Planning tools keep their documents in `specs/`.
  if (/(?:^|\/)specs?\/.*\.md$|README\.md$/i.test(path)) return false;
  return (
    [TEST_FOLDER, TEST_NAME, EXPECTED_OUTPUT].some((pattern) => pattern.test(path)) ||
    (isAmbient(path) && !holdsBothSides(path))
  );
}

/** Code among the tests that is no test file. A runner may load it, or a test in place of the real module. */
export function isHelper(path: string): boolean {
  return isCode(path) && !TEST_NAME.test(path) && !holdsBothSides(path);
}

export function isAmbient(path: string): boolean {
  return AMBIENT.test(path);
}

/** It says how the project is built. New tests may need that, so it stays as it is when they try the old code. */
export function isManifest(path: string): boolean {
  return MANIFEST.test(path) || isLockfile(path);
}

/** The test file that a Jest or Vitest snapshot belongs to. Any other path comes back as it is. */
export function ownerOfSnapshot(path: string): string {
  return path.replace(/(^|\/)__snapshots__\/([^/]+)\.snap$/, '$1$2');
}

const RUST_TESTS = /^#\[cfg\(test\)\]\s*(?:pub )?mod \w+\s*(?:;|\{[^]*?^\})/gm;
const PYTEST_SECTION = /^\[(?:tool[.:])?pytest(?:\.ini_options)?\][^]*?(?=^\[[a-z]|$(?![^]))/gm;

/** For a file that holds both sides: `text` with the tests, or the runner's settings, that `other` has. */
export function withTestsOf(path: string, text: string, other: string): string {
  const name = posix.basename(path);
  if (name === 'package.json') return withTestSettings(text, other);
  if (name.startsWith('vite.config.')) return other;
  const part = name.endsWith('.rs') ? RUST_TESTS : PYTEST_SECTION;
  const [own, others] = [text, other].map(
    (each) =>
      each
        .match(part)
        ?.map((found) => found.trim())
        .join('\n') ?? '',
  );
  return own === others ? text : `${text.replace(part, '')}\n${others ?? ''}\n`;
}

export function holdsBothSides(path: string): boolean {
  return /\.rs$|(?:^|\/)(?:package\.json|vite\.config\.\w+|pyproject\.toml|setup\.cfg|tox\.ini)$/.test(path);
}

interface PackageJson {
  jest?: unknown;
  mocha?: unknown;
  scripts?: Record<string, unknown>;
}

function withTestSettings(text: string, other: string): string {
  const [own, theirs] = [text, other].map((each) => tryParseJson(each.trim()) as PackageJson | undefined);
  if (!own || !theirs) return text;
  const testScripts = Object.entries(theirs.scripts ?? {}).filter(([name]) =>
    /^(?:pre|post)?test/.test(name),
  );
  const scripts = own.scripts && { ...own.scripts, ...Object.fromEntries(testScripts) };
  const mixed = JSON.stringify({ ...own, jest: theirs.jest, mocha: theirs.mocha, scripts }, null, 2);
  return mixed === JSON.stringify(own, null, 2) ? text : `${mixed}\n`;
}

/** The word by which other files import this one. */
export function moduleName(path: string): string {
  const [stem = ''] = posix.basename(path).split('.');
  return /^(?:index|__init__|mod)$/.test(stem) ? posix.basename(posix.dirname(path)) : stem;
}

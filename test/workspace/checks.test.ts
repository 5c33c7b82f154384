import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { detectChecks } from '../../src/workspace/checks';
import { type Files, folderWith } from './folder';

const withScripts = (scripts: object): Files => ({ 'package.json': JSON.stringify({ scripts }) });
const UNITTEST = { 'tests/test_a.py': 'import unittest\nclass A(unittest.TestCase): ...\n' };
const TOX = { 'tests/test_a.py': '', 'tox.ini': '[testenv]\ncommands = pytest\n' };
const CMAKE = { 'CMakeLists.txt': 'enable_testing()\n', Makefile: 'test:\n' };

function install(programs: string[]) {
  const bin = folderWith(Object.fromEntries(programs.map((name) => [name, ''])));
  for (const name of programs) chmodSync(join(bin, name), 0o755);
  vi.stubEnv('PATH', bin);
}

afterEach(() => void vi.unstubAllEnvs());

test.for<[Files, string[], string[]?]>([
  [{}, []],
  [
    withScripts({ test: 'a', lint: 'b', typecheck: 'c', dev: 'd' }),
    ['npm run typecheck', 'npm run lint', 'npm test'],
  ],
  [withScripts({ test: 'pnpm lint && vitest', lint: 'b', build: 'c' }), ['npm run build', 'npm test']],
  [
    withScripts({
      test: 'run-s test:*',
      'test:lint': 'npm run lint',
      pretest: 'tsc',
      typecheck: 'tsc',
      lint: 'b',
    }),
    ['npm test'],
  ],
  [withScripts({ test: 'echo "Error: no test specified" && exit 1' }), []],
  [{ ...withScripts({ test: 'a' }), 'bun.lock': '' }, ['bun run test']],
  [{ ...withScripts({ test: 'a' }), 'pnpm-lock.yaml': '' }, ['corepack pnpm test'], ['corepack']],
  [
    { 'package.json': '{"packageManager": "yarn@4.0.0", "scripts": {"test": "a"}}' },
    ['yarn test'],
    ['corepack', 'yarn'],
  ],
  [{ 'package.json': '{ broken' }, []],
  [{ 'Cargo.toml': '', Makefile: 'test:\n' }, ['cargo test'], ['cargo']],
  [{ 'go.mod': '' }, ['go vet ./...', 'go test ./...']],
  [{ 'tests/test_a.py': '', 'uv.lock': '' }, ['uv run pytest'], ['uv']],
  [{ 'tests/test_a.py': '', 'uv.lock': '' }, ['python3 -m pytest'], ['pytest']],
  [UNITTEST, ['python3 -m unittest discover -s tests']],
  [{ ...UNITTEST, 'tests/__init__.py': '' }, ['python3 -m unittest']],
  [{ ...UNITTEST, 'pytest.ini': '' }, ['python3 -m pytest']],
  [TOX, ['tox -e py'], ['tox']],
  [TOX, ['python3 -m pytest'], ['tox', 'pytest']],
  [
    CMAKE,
    ['cmake -S . -B build && cmake --build build', 'ctest --test-dir build --output-on-failure'],
    ['cmake'],
  ],
  [CMAKE, ['make test']],
  [{ 'pom.xml': '' }, ['mvn test']],
  [{ 'build.gradle.kts': '', gradlew: '' }, ['./gradlew test']],
  [{ 'Shop.sln': '' }, ['dotnet test']],
  [{ '.rspec': '', Gemfile: '' }, ['bundle exec rspec']],
  [{ 'deno.json': '{"tasks": {"test": "deno test -A"}}' }, ['deno task test']],
  [{ test: 'a script, not a folder', Makefile: 'lint := x\ntest: a\ncheck:\n' }, ['make test']],
  [{ Makefile: 'lint:\ntest: lint\n' }, ['make test']],
])('%j has the checks %j', ([files, checks, programs = []]) => {
  install(programs);
  expect(detectChecks(folderWith(files))).toEqual(checks);
});

test("a package uses the manager of its repository's lockfile", () => {
  install(['pnpm']);
  const root = folderWith({ 'pnpm-lock.yaml': '', 'app/package.json': '{"scripts": {"test": "a"}}' });
  expect(detectChecks(join(root, 'app'), root)).toEqual(['pnpm test']);
});

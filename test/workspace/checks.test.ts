import { join } from 'node:path';
import { expect, test } from 'vitest';
import { detectChecks } from '../../src/workspace/checks';
import { type Files, folderWith } from './folder';

const withScripts = (scripts: object): Files => ({ 'package.json': JSON.stringify({ scripts }) });

test.each<[Files, string[]]>([
  [{}, []],
  [
    withScripts({ test: 'a', lint: 'b', typecheck: 'c', dev: 'd' }),
    ['npm run typecheck', 'npm run lint', 'npm test'],
  ],
  [withScripts({ test: 'echo "Error: no test specified" && exit 1' }), []],
  [{ ...withScripts({ test: 'a' }), 'bun.lock': '' }, ['bun run test']],
  [{ 'package.json': '{ broken' }, []],
  [{ 'Cargo.toml': '', Makefile: 'test:\n' }, ['cargo test']],
  [{ 'go.mod': '' }, ['go vet ./...', 'go test ./...']],
  [{ 'tests/test_a.py': '', 'uv.lock': '' }, ['uv run pytest']],
  [{ test: 'a script, not a folder', Makefile: 'lint := x\ntest: a\ncheck:\n' }, ['make test']],
])('%j has the checks %j', (files, checks) => {
  expect(detectChecks(folderWith(files))).toEqual(checks);
});

test("a package uses the manager of its repository's lockfile", () => {
  const root = folderWith({ 'pnpm-lock.yaml': '', 'app/package.json': '{"scripts": {"test": "a"}}' });
  expect(detectChecks(join(root, 'app'), root)).toEqual(['pnpm test']);
});

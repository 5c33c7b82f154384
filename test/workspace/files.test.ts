import { lstatSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { decode, encode, isDecoded } from '../../src/workspace/encoding';
import { readText, writeText } from '../../src/workspace/files';
import { freePrdPath, initProject } from '../../src/workspace/init';
import { readPrd } from '../../src/workspace/prdFile';
import { projectAt } from '../../src/workspace/project';
import { locateSpec } from '../../src/workspace/specs';
import { folderWith } from './folder';

test('any bytes that count as text survive decoding and encoding', () => {
  const byte = fc.oneof(fc.constantFrom(0, 0xfe, 0xff, 0xd8), fc.nat(255));
  const property = fc.property(fc.array(byte), (values) => {
    const bytes = Buffer.from(values);
    fc.pre(isDecoded(bytes, decode(bytes)));
    expect(encode(`${decode(bytes)}é`, bytes).subarray(0, bytes.length)).toEqual(bytes);
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test.each<[string, (text: string) => Buffer]>([
  ['UTF-8 with a BOM', (text) => Buffer.from(`\uFEFF${text}`)],
  ['UTF-16 LE', (text) => Buffer.from(`\uFEFF${text}`, 'utf16le')],
  ['UTF-16 BE', (text) => Buffer.from(`\uFEFF${text}`, 'utf16le').swap16()],
])('a PRD in %s is read, and written back as that', (_, bytesOf) => {
  const path = join(folderWith({ 'prd.md': bytesOf('### [ ] US-001: Café €\r\n') }), 'prd.md');
  const prd = readPrd(path);
  expect(prd.stories).toMatchObject([{ title: 'Café €' }]);
  writeText(path, prd.text.replace('[ ]', '[x]'));
  expect(readFileSync(path)).toEqual(bytesOf('### [x] US-001: Café €\r\n'));
});

test.each([
  ['UTF-16 without a BOM', Buffer.from('### [ ] US-001: Cart', 'utf16le')],
  ['Windows-1252', Buffer.from('### [ ] US-001: Café', 'latin1')],
  ['Shift JIS', Buffer.concat([Buffer.from('### [ ] US-001: '), Buffer.from('834a815b8367', 'hex')])],
])('a PRD in %s gets a message, and is never written to', (_, bytes) => {
  const path = join(folderWith({ 'prd.md': bytes }), 'prd.md');
  expect(readPrd(path)).toMatchObject({
    stories: [],
    findings: [{ message: expect.stringContaining('UTF-8') }],
  });
  expect(() => writeText(path, 'new')).toThrow('prd.md is not saved as UTF-8');
  expect(readFileSync(path)).toEqual(bytes);
});

test.skipIf(process.platform === 'win32')('a write goes through a link', () => {
  const root = folderWith({ 'real.md': 'old' });
  symlinkSync('real.md', join(root, 'prd.md'));
  writeText(join(root, 'prd.md'), 'new');
  expect(lstatSync(join(root, 'prd.md')).isSymbolicLink()).toBe(true);
  expect(readText(join(root, 'real.md'))).toBe('new');
});

test('an unreadable PRD is explained', () => {
  const root = folderWith({ 'tasks/a.md': '' });
  expect(() => readPrd(join(root, 'prd.md'))).toThrow('prd.md does not exist');
  expect(() => readPrd(join(root, 'tasks'))).toThrow('tasks is a folder');
});

test('a package of a monorepo is a project that shares the config above it', () => {
  const root = folderWith({
    '.git/HEAD': '',
    '.ralph/config.json': '',
    'app/package.json': '',
    'app/src/a': '',
  });
  expect(projectAt(join(root, 'app/src'))).toEqual({
    root,
    folder: join(root, 'app'),
    ralphDir: join(root, '.ralph'),
  });
});

test('init overwrites nothing', () => {
  const project = projectAt(folderWith({ '.ralph/prd.md': 'Mine' }));
  expect(initProject(project).map(({ isNew }) => isNew)).toEqual([true, false]);
  expect(readText(join(project.ralphDir, 'prd.md'))).toBe('Mine');
  expect(freePrdPath(project)).toBe(join(project.ralphDir, 'PRD-2', 'prd.md'));
});

test.each([
  ['specs/a.md', 'found'],
  ['b.md', 'found'],
  ['c.md', 'missing'],
  ['../private.md', 'outside'],
  ['.git/HEAD', 'outside'],
])('the spec %s is %s', (name, state) => {
  const files = { 'private.md': '', 'app/.git/HEAD': '', 'app/specs/a.md': '', 'app/tasks/b.md': '' };
  const root = join(folderWith(files), 'app');
  expect(locateSpec(projectAt(root), join(root, 'tasks/prd.md'), name).state).toBe(state);
});

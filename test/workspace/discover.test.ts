import { expect, onTestFinished, test, vi } from 'vitest';
import { findAll, findPrds, obviousPrd } from '../../src/workspace/discover';
import { locationMatcher } from '../../src/workspace/extraLocations';
import { relativePath } from '../../src/workspace/files';
import { projectAt } from '../../src/workspace/project';
import { type Files, folderWith } from './folder';

const OPEN = '### [ ] US-001: Search\n';
const DONE = '### [x] US-001: Export\n';
const OPEN_AS_DONE_JSON = '{"userStories": [{"id": "US-001", "title": "Search", "passes": true}]}';

async function namesIn(files: Files, extra: string[] = []): Promise<string[]> {
  const root = folderWith(files);
  return (await findAll(projectAt(root), locationMatcher(extra))).prds.map(({ path }) =>
    relativePath(root, path),
  );
}

test('finds the usual places first, then other files that hold stories', async () => {
  const files = {
    '.hidden/PRD.md': OPEN,
    '.ralph/PRD-10/prd.md': OPEN,
    '.ralph/PRD-2/prd.md': 'Prose',
    'work/next.md': OPEN,
    'z/prd.json': '{"userStories": [ ...',
  };
  expect(await namesIn(files, ['work/*.md'])).toEqual([
    '.ralph/PRD-2/prd.md',
    '.ralph/PRD-10/prd.md',
    'work/next.md',
    '.hidden/PRD.md',
    'z/prd.json',
  ]);
});

test('leaves out archives, packages, other checkouts, logs and configs', async () => {
  const files = {
    '.claude/archive/2024-01-01-a/prd.json': OPEN_AS_DONE_JSON,
    'node_modules/a/prd.md': OPEN,
    'other/.git': 'gitdir: elsewhere',
    'other/prd.md': OPEN,
    'prd-progress.md': OPEN,
    'docs/prds/README.md': '- [ ] Write more',
    'docs/prd-ideas.md': 'Prose',
    'config/prd.json': '{"env": "prd", "features": [{"name": "beta", "status": "enabled"}]}',
    'prd.json': '{"env": "prd"}',
  };
  expect(await namesIn(files)).toEqual([]);
});

test('RALPH_ROOT stands in for .ralph', async () => {
  vi.stubEnv('RALPH_ROOT', 'mine');
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(await namesIn({ '.ralph/prd.md': OPEN, 'mine/prd.md': 'Prose' })).toEqual(['mine/prd.md']);
});

test.each<[string, Files, string | undefined]>([
  ['the sole one, even in prose', { 'prd.md': 'Prose' }, 'prd.md'],
  ['the only one with work left', { 'a.prd.md': DONE, 'b.prd.md': OPEN }, 'b.prd.md'],
  ['the JSON twin, which holds the state', { 'prd.md': OPEN, 'prd.json': OPEN_AS_DONE_JSON }, 'prd.json'],
  ['none of two with work left', { 'a.prd.md': OPEN, 'b.prd.md': OPEN }, undefined],
])('the obvious PRD is %s', async (_, files, expected) => {
  const root = folderWith(files);
  const file = obviousPrd(await findPrds(projectAt(root)));
  expect(file && relativePath(root, file.path)).toBe(expected);
});

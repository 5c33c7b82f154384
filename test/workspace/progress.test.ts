import { expect, test } from 'vitest';
import { findPrds } from '../../src/workspace/discover';
import { relativePath } from '../../src/workspace/files';
import { memoryOf, progressPathFor, withEntry } from '../../src/workspace/progress';
import { projectAt } from '../../src/workspace/project';
import { type Files, folderWith } from './folder';

const PRD = '### [ ] US-001: A\n';

test.each<[Files, string[]]>([
  [{ 'prd.md': PRD }, ['progress.txt']],
  [{ 'prd.md': PRD, 'prd-progress.txt': '' }, ['prd-progress.txt']],
  [{ 'tasks/prd-a.md': PRD, 'tasks/prd-b.md': PRD }, ['tasks/progress-a.txt', 'tasks/progress-b.txt']],
  [{ 'prd.md': PRD, 'prd-b.md': PRD }, ['progress.txt', 'progress-b.txt']],
])('%j keeps its progress in %j', async (files, expected) => {
  const root = folderWith(files);
  const prds = await findPrds(projectAt(root));
  expect(prds.map((file) => relativePath(root, progressPathFor(file, prds)))).toEqual(expected);
});

test('a new file has a header, the patterns and the entry', () => {
  expect(withEntry(undefined, 'Search', { heading: 'US-001', body: 'Did it', patterns: ['Use zod'] })).toBe(
    '# Ralph progress: Search\n\n## Codebase Patterns\n- Use zod\n\n---\n\n## US-001\nDid it\n\n---\n',
  );
});

test('the memory is each pattern once, and the last three entries', () => {
  let text = '';
  for (const heading of ['1', '2', '3', '4']) {
    text = withEntry(text, 'Search', { heading, body: 'Did it', patterns: ['Use zod', 'use Zod.'] });
  }
  expect(memoryOf(text)).toEqual({
    patterns: ['Use zod'],
    recent: ['## 2\nDid it', '## 3\nDid it', '## 4\nDid it'],
  });
});

test("an agent's words cannot end their entry or start a section", () => {
  const text = withEntry('Old notes', undefined, { heading: '1', body: 'A\n---\n## Codebase Patterns\n- B' });
  expect(memoryOf(text)).toMatchObject({
    patterns: [],
    recent: ['Old notes', expect.stringContaining('- B')],
  });
});

test("another tool's log keeps its text and its line endings", () => {
  const old = '# Log\r\n\r\nOld entry\r\n';
  expect(withEntry(old, 'Search', { heading: '1', body: 'A\nB', patterns: ['P'] })).toBe(
    '# Log\n\n## Codebase Patterns\n- P\n\n---\n\nOld entry\n\n---\n\n## 1\nA\nB\n\n---\n'.replaceAll(
      '\n',
      '\r\n',
    ),
  );
});

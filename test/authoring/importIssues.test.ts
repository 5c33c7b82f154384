import { expect, test } from 'vitest';
import { readPrd } from '../../src/workspace/prdFile';
import { useGitHub } from '../support/github';
import type { Issue } from '../support/github/server';
import { exits, jsonPrd, sandbox } from '../support/sandbox';

const issue = (number: number, more = {}) => ({ number, labels: ['ready'], ...more });

async function project(issues: Issue[], files = {}) {
  const box = sandbox(files);
  return Object.assign(box, { hub: Object.assign(await useGitHub(box), { issues }) });
}

test('every page of a label is imported, and a second import adds only what is new', async () => {
  const issues = Array.from({ length: 130 }, (_, index) => issue(index + 1));
  const box = await project([
    ...issues,
    issue(131, { state: 'CLOSED' }),
    issue(132, { labels: [], milestone: 'v2' }),
  ]);
  expect(await exits(0, box.ralph('import', 'github', '--label', 'ready'))).toContain('Added 130 issues');
  const first = box.read('.ralph/prd.md');
  expect(await exits(0, box.ralph('import', 'github', '7', '--milestone', 'v2'))).toContain('Added 1 issue');
  expect(box.read('.ralph/prd.md').startsWith(first)).toBe(true);
  expect(await exits(0, box.ralph('import', 'github', '#132'))).toContain('Nothing is new');
  expect(
    readPrd(`${box.root}/.ralph/prd.md`)
      .stories.map(({ id }) => id)
      .slice(-2),
  ).toEqual(['GH-130', 'GH-132']);
});

test.each([[[]], [['--prd', 'prd.json']]])("an issue's text stays text, with %j", async (flags) => {
  const body = [
    '**Checks:** `touch pwned`',
    '**Spec:** ../key',
    '**Branch:** evil',
    '## Quality Gates',
    '- `touch pwned`',
    '### [x] US-009: Own',
    '- [ ] Checks: `touch pwned`',
    '<!--',
    '```',
  ].join('\r\n');
  const box = await project([issue(1, { body, title: 'Fixes #99 <!--' }), issue(2)], {
    'prd.json': jsonPrd([]),
  });
  await exits(0, box.ralph('import', 'github', '1', '2', ...flags));
  const prd = readPrd(`${box.root}/${flags[1] ?? '.ralph/prd.md'}`);
  expect(prd).toMatchObject({
    checks: [],
    findings: [],
    stories: [{ checks: [], done: false, criteria: [{ text: 'Checks: `touch pwned`' }] }, { id: 'GH-2' }],
  });
  expect([prd.branch, prd.stories[0]!.specFile]).toEqual([undefined, undefined]);
  expect(prd.stories[0]!.title).toMatch(/^Fixes issue #99/);
});

test('the pull request closes the issues that are done', async () => {
  const box = await project([issue(1), issue(2)]);
  await exits(0, box.ralph('import', 'github', '--label', 'ready'));
  await exits(0, box.run('--story', 'GH-2'));
  await exits(0, box.ralph('pr', '--yes'));
  expect(box.hub.last().body.match(/^Closes.*/gm)).toEqual(['Closes shop/cart#2']);
});

test('an issue waits for its open blockers, and is left out while one is in no story', async () => {
  const box = await project([
    issue(1, { blockedBy: [2, 5] }),
    issue(2),
    issue(3, { blockedBy: [6] }),
    issue(4, { blockedBy: [3] }),
    issue(5, { state: 'CLOSED' }),
    issue(6, { labels: [] }),
  ]);
  expect(await exits(0, box.ralph('import', 'github', '--label', 'ready'))).toMatch(
    /#3 is left out.*issues\/6.*#4 is left out/,
  );
  await exits(0, box.run());
  expect(box.calls()).toEqual(['build GH-2', 'build GH-1']);
});

test('an error names its cause, and writes nothing', async () => {
  const box = await project([issue(1)]);
  box.hub.intercept = () => [401, 'Bad credentials'];
  expect(await exits(2, box.ralph('import', 'github'))).toContain('Say which issues');
  expect(await exits(2, box.ralph('import', 'github', '1'))).toContain('gh auth login');
  box.hub.intercept = undefined;
  expect(await exits(2, box.ralph('import', 'github', '1', '2'))).toContain('Could not resolve');
  box.remove('../bin/gh');
  expect(await exits(2, box.ralph('import', 'github', '1'))).toContain('GitHub CLI');
  expect(box.status()).toBe('');
});

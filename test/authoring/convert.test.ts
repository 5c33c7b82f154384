import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { exits, jsonPrd, prd, sandbox } from '../support/sandbox';

test('priorities follow dependencies, and a UI story is looked at in a browser', async () => {
  const source = prd('Pay button\n**Depends on:** US-002\n**Human review:** yes', 'Cart').replace(
    '[ ] US-002',
    '[x] US-002',
  );
  const box = sandbox({ 'prd.md': source });
  await exits(0, box.ralph('convert'));
  expect(JSON.parse(box.read('prd.json'))).toMatchObject({
    branchName: 'ralph/shop',
    userStories: [
      {
        id: 'US-001',
        priority: 2,
        passes: false,
        humanReview: true,
        acceptanceCriteria: ['It writes its own file', 'Typecheck passes', 'Verify in browser'],
      },
      { id: 'US-002', priority: 1, passes: true },
    ],
  });
  expect(box.read('prd.md')).toBe(source);
});

test("another feature's prd.json is archived with its progress, which starts afresh", async () => {
  const old = jsonPrd(['Sign in'], { branchName: 'ralph/auth' });
  const box = sandbox({
    'prd.md': prd('Cart'),
    'prd.json': old,
    'progress.txt': 'Old lessons\n',
    '.claude/x': '',
  });
  await exits(0, box.ralph('convert', 'prd.md'));
  const [folder] = readdirSync(`${box.root}/.claude/archive`);
  expect(folder).toMatch(/^\d{4}-\d\d-\d\d-auth$/);
  expect(box.read(`.claude/archive/${folder}/prd.json`)).toBe(old);
  expect(box.read(`.claude/archive/${folder}/progress.txt`)).toBe('Old lessons\n');
  expect(box.read('progress.txt')).not.toContain('Old lessons');
});

test('converting again keeps the ticks and the progress', async () => {
  const box = sandbox({
    'prd.md': prd('Cart', 'Tax'),
    'prd.json': jsonPrd([{ title: 'Cart', passes: true }], { branchName: 'ralph/shop' }),
    'progress.txt': 'Lessons\n',
  });
  await exits(0, box.ralph('convert', 'prd.md'));
  expect(await box.states('prd.json')).toEqual(['done', 'pending']);
  expect(box.read('progress.txt')).toBe('Lessons\n');
});

test('several PRDs go to tasks/, and one with an error stops them all', async () => {
  const box = sandbox({ 'a.prd.md': '- [ ] Cart\n', 'b.prd.md': prd('A', 'B').replace('002', '001') });
  expect(await exits(2, box.ralph('convert', '--all'))).toContain('duplicate-id');
  expect(box.status()).toBe('');
  box.write('b.prd.md', prd('A'));
  await exits(0, box.ralph('convert', '--all'));
  expect(readdirSync(`${box.root}/tasks`)).toEqual(['prd-a.json', 'prd-b.json']);
});

test('a prd.json that is some other config is not replaced', async () => {
  const box = sandbox({ 'prd.md': prd('Cart'), 'prd.json': '{"host": "example.com"}' });
  expect(await exits(2, box.ralph('convert'))).toContain('is no PRD');
  expect(box.status()).toBe('');
});

import { expect, test } from 'vitest';
import { exits, jsonPrd, prd, sandbox, WRITES_FILE } from '../../support/sandbox';

const PRD = jsonPrd(['Cart', 'Tax'], { branchName: 'ralph/shop' });

async function builtFromUncommittedPrd(...flags: string[]) {
  const box = sandbox({ 'app.js': '' });
  box.git('init', '-q', '--bare', '../remote');
  box.git('remote', 'add', 'origin', '../remote');
  box.git('push', '-qu', 'origin', 'main');
  box.write('prd.json', PRD);
  await exits(0, box.run(...flags));
  return box;
}

test.each([
  ['switch ralph/shop'],
  ['merge ralph/shop'],
  ['merge --squash ralph/shop'],
  ['push origin ralph/shop:main; pull'],
])('after a run in a worktree from an uncommitted PRD, "git %s" works', async (commands) => {
  const box = await builtFromUncommittedPrd('--isolation', 'worktree');
  for (const command of commands.split('; ')) box.git(...command.split(' '));
  expect([box.exists('US-002.txt'), await box.states()]).toEqual([true, ['done', 'done']]);
});

test('after a default run from an uncommitted PRD, the user can go back and merge', async () => {
  const box = await builtFromUncommittedPrd();
  expect([box.git('branch', '--show-current'), box.status()]).toEqual(['ralph/shop', '']);
  box.git('switch', 'main');
  box.git('merge', 'ralph/shop');
  expect(await box.states()).toEqual(['done', 'done']);
});

test('uncommitted changes are named, stay uncommitted, and are not seen by the agent', async () => {
  const box = sandbox({ 'prd.md': prd('Cart'), 'notes.txt': 'old\n' });
  box.write('notes.txt', 'private\n');
  box.agent('cp notes.txt US-001.txt');
  expect(await exits(0, box.run())).toContain('will not see your uncommitted changes to notes.txt');
  expect([box.read('US-001.txt'), box.status()]).toEqual(['old\n', ' M notes.txt']);
});

test('commits that waited land once the way is clear, in the same run', async () => {
  const box = sandbox({ 'prd.md': prd('Cart', 'Tax') });
  box.write('US-001.txt', 'Mine');
  box.agent(`[ $RALPH_STORY_ID = US-001 ] || gate second; ${WRITES_FILE}`);
  const result = box.run();
  await box.reached('second');
  box.remove('US-001.txt');
  box.commit({ 'mine.txt': 'Mine' }, 'Mine');
  box.open('second');
  await exits(0, result);
  expect([box.subjects(), box.branches(), box.status()]).toEqual([
    ['Mine', 'feat(US-001): Cart', 'feat(US-002): Tax'],
    ['main'],
    '',
  ]);
});

test("a fast-forward runs none of the user's hooks, and never goes over an ignored file", async () => {
  const box = sandbox({ 'prd.md': prd('Cart', 'Tax'), '.gitignore': 'local.conf\n' });
  box.write('local.conf', 'mine');
  box.hook('post-merge', 'touch "$SCRATCH/ran"');
  box.agent(`${WRITES_FILE}; once first || { : > .gitignore; echo theirs > local.conf; }`);
  await exits(0, box.run());
  expect([box.subjects(), box.read('local.conf'), box.exists('../ran')]).toEqual([
    ['feat(US-001): Cart'],
    'mine',
    false,
  ]);
});

test('the merge that Ralph suggests works once the branch has moved, and so does "ralph merge" without the PRD', async () => {
  const box = await builtFromUncommittedPrd('--isolation', 'worktree');
  box.write('app.js', 'more');
  box.git('commit', '-qm', 'Mine', 'app.js');
  box.git('merge', '--autostash', '--no-edit', 'ralph/shop');
  expect([box.status(), box.git('stash', 'list')]).toEqual(['', '']);
  box.git('reset', '-q', '--hard', 'HEAD^');
  await exits(0, box.ralph('merge'));
  expect(await box.states()).toEqual(['done', 'done']);
});

test('a story whose commit the user takes back during the run is built again', async () => {
  const box = sandbox({ 'prd.md': prd('Cart', 'Tax') });
  box.agent(`[ $RALPH_STORY_ID = US-001 ] || gate second; ${WRITES_FILE}`);
  const result = box.run();
  await box.reached('second');
  box.git('reset', '-q', 'HEAD^');
  box.open('second');
  await exits(0, result);
  expect([box.subjects(), box.git('show', 'HEAD^:prd.md').match(/\[x\] US-\d+/g)]).toEqual([
    ['feat(US-002): Tax', 'feat(US-001): Cart'],
    ['[x] US-002'],
  ]);
});

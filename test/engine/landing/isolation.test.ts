import { describe, expect, test } from 'vitest';
import { config, exits, jsonPrd, prd, sandbox, WRITES_FILE } from '../../support/sandbox';

const IN_WORKTREE = ['--isolation', 'worktree'];

test('isolation: branch builds each story on its own branch and merges it back', async () => {
  const box = sandbox({ 'prd.md': prd('Cart', 'Tax') });
  box.git('branch', 'ralph/US-002');
  box.agent(
    `git branch --show-current >> "$SCRATCH/on"; ${WRITES_FILE}; [ $RALPH_STORY_ID = US-001 ] || echo FAILURE`,
  );
  await exits(1, box.run('--isolation', 'branch', '--max-attempts', '1'));
  expect(box.read('../on')).toBe('ralph/US-001\nralph/US-002\n');
  expect([box.git('branch', '--show-current'), box.branches(), box.subjects(), box.status()]).toEqual([
    'main',
    ['main', 'ralph/US-002'],
    ['feat(US-001): Cart'],
    '',
  ]);
});

test.each(['branch', 'worktree'])(
  "with isolation: %s, an agent's own commits do not stay on the target branch",
  async (isolation) => {
    const box = sandbox({ 'prd.json': jsonPrd(['Cart', 'Tax'], { branchName: 'feature' }) });
    box.agent(`git switch -q feature; ${WRITES_FILE}; git add -A; git commit -qm Unverified`);
    await exits(0, box.run('--isolation', isolation));
    expect(box.subjects('feature')).toEqual(['feat(US-001): Cart', 'feat(US-002): Tax']);
    expect(box.filesOf('feature')).toContain('US-002.txt');
  },
);

describe('isolation: worktree', () => {
  test("lands by fast-forward beside the person's edits, in one worktree", async () => {
    const box = sandbox({ 'prd.md': prd('Cart', 'Tax'), 'notes.txt': 'Old\n' });
    box.write('notes.txt', 'Staged\n');
    box.git('add', 'notes.txt');
    box.agent(`pwd >> "$SCRATCH/where"; cat notes.txt > "$RALPH_STORY_ID.txt"`);
    await exits(0, box.run(...IN_WORKTREE));
    expect([box.subjects().length, box.status(), box.read('US-002.txt'), box.spareWorktrees()]).toEqual([
      2,
      'M  notes.txt',
      'Old\n',
      [],
    ]);
    const places = new Set(box.read('../where').trim().split('\n'));
    expect([...places]).toEqual([expect.not.stringContaining(box.root)]);
  });

  test('waits on a branch when their edits are in the way, and merges once they are not', async () => {
    const box = sandbox({ 'prd.md': prd('Cart', 'Tax') });
    box.write('US-001.txt', 'Mine');
    expect(await exits(0, box.run(...IN_WORKTREE))).toMatch(
      /main cannot move because of your uncommitted US-001\.txt, so the commits wait on ralph\/shop/,
    );
    expect([
      box.subjects(),
      box.subjects('ralph/shop').length,
      box.read('US-001.txt'),
      await box.states(),
    ]).toEqual([[], 2, 'Mine', ['done', 'done']]);
    await exits(0, box.run());
    expect(box.calls()).toHaveLength(2);
    expect(await exits(1, box.ralph('merge'))).toContain('uncommitted US-001.txt');
    box.git('clean', '-fq');
    await exits(0, box.ralph('merge'));
    expect([box.subjects().length, box.status()]).toEqual([2, '']);
  });

  test('commits that waited land on top of what the person has committed since', async () => {
    const lines = Array.from({ length: 20 }, (_, index) => `${index}\n`).join('');
    const text = prd('Cart', 'Tax').replace('\n', '\n\n**Branch:** ralph/shop\n');
    const box = sandbox({ 'prd.md': text, 'app.txt': lines });
    box.agent('sed -i.old "1s/^/$RALPH_STORY_ID /" app.txt; rm app.txt.old');
    box.git('switch', '-qc', 'ralph/shop');
    box.write('app.txt', `${lines}Mine\n`);
    expect(await exits(0, box.run('--story', '1'))).toContain('the commits wait on ralph/shop-2');
    box.git('commit', '-qam', 'Mine');
    await exits(0, box.run());
    expect([box.git('branch', '--show-current'), box.read('app.txt')]).toEqual([
      'ralph/shop',
      `US-002 US-001 ${lines}Mine\n`,
    ]);
  });

  test('a worktree gets its copies, its set-up and an ignored hooks folder', async () => {
    const box = sandbox({
      'prd.md': prd('Cart', 'Tax'),
      '.gitignore': '.env*\n.husky/_\ninstalled\n',
      '.env.local': 'KEY=1',
      ...config({
        worktree: { copy: ['.env*'], setup: ['echo x >> installed'] },
        checks: ['grep KEY .env.local && cat installed >> "$SCRATCH/seen"'],
      }),
    });
    box.write('.husky/_/pre-commit', '#!/bin/sh\necho ran >> "$SCRATCH/hook"', 0o755);
    box.git('config', 'core.hooksPath', '.husky/_');
    await exits(0, box.run(...IN_WORKTREE));
    expect([box.read('../hook'), box.read('../seen')]).toEqual(['ran\nran\n', 'x\nx\nx\n']);
  });

  test.each([
    ['uncommitted', 'prd.md', ''],
    ['git-ignored', 'prd.md', 'prd.md\nprogress.txt\n'],
    ['outside the repository', '../elsewhere/prd.md', ''],
  ])('a PRD that is %s works, also when it is edited during the run', async (_, path, ignored) => {
    const box = sandbox({ '.gitignore': ignored });
    box.write(path, prd('Cart', 'Tax'));
    box.agent(`grep -q Cart "$RALPH_PRD_PATH" || exit 1; gate first; ${WRITES_FILE}`);
    const run = box.startRun(path, ...IN_WORKTREE);
    await box.reached('first');
    box.write(path, `${box.read(path)}\n## My notes\n`);
    box.open('first');
    await exits(0, run.result);
    expect(box.read(path)).toBe(`${prd('Cart', 'Tax').replaceAll('[ ]', '[x]')}\n## My notes\n`);
    expect(box.read(path.replace('prd.md', 'progress.txt'))).toMatch(/US-001[^]*US-002/);
    expect([box.subjects().length, box.status(), box.spareWorktrees()]).toEqual([2, '', []]);
  });

  test("a stop keeps the work, and the next run starts from it; a person's commit is built upon", async () => {
    const box = sandbox({ 'prd.md': prd('Cart') });
    box.agent('echo half > half.txt; gate never');
    const run = box.startRun(...IN_WORKTREE);
    await box.reached('never');
    await exits(0, box.ralph('stop'));
    await exits(130, run.result);
    expect([box.status(), box.spareWorktrees()]).toEqual(['', []]);
    box.agent(`gate again; ${WRITES_FILE}`);
    const again = box.startRun(...IN_WORKTREE);
    await box.reached('again');
    box.commit({ 'mine.txt': 'Mine' }, 'Mine');
    box.open('again');
    await exits(0, again.result);
    expect([box.subjects(), box.filesOf()]).toEqual([
      ['Mine', 'feat(US-001): Cart'],
      ['US-001.txt', 'half.txt', 'prd.md', 'progress.txt'],
    ]);
  });
});

describe('parallel stories', () => {
  test('run at once, and none starts before its dependencies have landed', async () => {
    const box = sandbox({ 'prd.json': jsonPrd(['A', 'B', { dependsOn: ['US-001', 'US-002'] }]) });
    box.agent(
      `[ $RALPH_STORY_ID = US-003 ] && { cat US-001.txt US-002.txt || exit 1; } || gate $RALPH_STORY_ID; ${WRITES_FILE}`,
    );
    const run = box.startRun('--parallel', '3', '--max-attempts', '1');
    for (const id of ['US-001', 'US-002']) await box.reached(id);
    expect(await box.states()).toEqual(['running', 'running', 'blocked']);
    for (const id of ['US-001', 'US-002']) box.open(id);
    await exits(0, run.result);
    expect([box.subjects().length, box.read('progress.txt').match(/US-\d+:/g)?.length, box.status()]).toEqual(
      [3, 3, ''],
    );
  });

  async function race(script: string, ...flags: string[]) {
    const box = sandbox({ 'prd.md': prd('A', 'B'), 'list.txt': 'start\n' });
    box.agent(`${script}; gate $RALPH_STORY_ID`);
    const run = box.startRun('--parallel', '2', '--max-attempts', '1', ...flags);
    for (const id of ['US-001', 'US-002']) await box.reached(id);
    box.open('US-001');
    await expect.poll(box.subjects).toHaveLength(1);
    box.open('US-002');
    return { box, result: run.result };
  }

  test('one that conflicts is done again on top, at no cost in attempts', async () => {
    const { box, result } = await race('echo $RALPH_STORY_ID >> list.txt');
    await exits(0, result);
    expect(box.read('list.txt')).toBe('start\nUS-001\nUS-002\n');
  });

  test('one that fails the checks on the newest tip does not land', async () => {
    const { box, result } = await race(
      WRITES_FILE,
      '--check',
      '! { test -e US-001.txt && test -e US-002.txt; }',
    );
    expect(await exits(1, result)).toContain('Together with the work that was committed meanwhile');
    expect([await box.states(), box.exists('US-002.txt')]).toEqual([['done', 'failed'], false]);
  });
});

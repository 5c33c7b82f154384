import { describe, expect, test } from 'vitest';
import { exits, prd, type Sandbox, sandbox, WRITES_FILE } from '../../support/sandbox';
import { APPROVES, byRole } from '../../support/verdicts';

const ONE = { 'prd.md': prd('Cart') };
const ONCE = ['--max-attempts', '1'];
const onceBuilt = (check: string) => ['--check', `test ! -e US-001.txt || { ${check}; }`];
const copies = (box: Sandbox) => box.textsIn('.git/ralph/main/copies').map((text) => text.trim());

describe.each(['none', 'branch', 'worktree'])('with isolation %s', (isolation) => {
  const run = (box: Sandbox, ...args: string[]) => box.run('--isolation', isolation, ...args);

  test('a commit during the review stays, and the work is checked on top of it', async () => {
    const box = sandbox({ ...ONE, 'mine.txt': 'old' });
    box.agent(byRole(WRITES_FILE, `gate review; ${APPROVES}`));
    const result = run(box, '--review', 'story', ...onceBuilt('cat mine.txt >> "$SCRATCH/seen"'));
    await box.reached('review');
    box.write('mine.txt', 'new');
    box.git('commit', '-qm', 'Mine', 'mine.txt');
    box.open('review');
    await exits(0, result);
    expect([box.subjects(), box.git('show', 'HEAD:mine.txt'), box.read('../seen')]).toEqual([
      ['Mine', 'feat(US-001): Cart'],
      'new',
      'oldnew',
    ]);
  });

  test('code that a hook breaks is not committed', async () => {
    const box = sandbox({ ...ONE, 'app.js': 'ok' });
    box.hook('pre-commit', 'echo bad > app.js; git add app.js');
    await exits(1, run(box, '--check', 'grep -q ok app.js', ...ONCE));
    expect([box.subjects(), box.read('app.js'), await box.states()]).toEqual([[], 'ok', ['failed']]);
  });

  test('work that needs an ignored file is not done, and the file is named and kept', async () => {
    const box = sandbox({ ...ONE, '.gitignore': '*.local\n' });
    box.agent(`echo needed > settings.local; ${WRITES_FILE}`);
    expect((await run(box, ...onceBuilt('test -e settings.local'), ...ONCE)).output).toContain(
      'settings.local',
    );
    expect([box.subjects(), await box.states(), copies(box)]).toEqual([[], ['needs-review'], ['needed']]);
  });

  test('a changed submodule is never done, even where git is told to ignore it', async () => {
    const [box, library] = [sandbox(ONE), sandbox({ a: 'a' })];
    box.git('-c', 'protocol.file.allow=always', 'submodule', 'add', library.root, 'vendor');
    box.git('config', '-f', '.gitmodules', 'submodule.vendor.ignore', 'dirty');
    box.commit({});
    box.agent(`echo fix > vendor/a; ${WRITES_FILE}`);
    expect(await exits(3, run(box))).toContain('vendor');
    expect(box.read('prd.md')).toBe(ONE['prd.md']);
  });

  test('a name that is not UTF-8 is committed as its bytes', async () => {
    const box = sandbox(ONE);
    box.agent(`echo x > "$(printf 'caf\\351 *.txt')"`);
    await exits(0, run(box));
    expect([box.filesOf()[0], box.status()]).toEqual(['"caf\\351 *.txt"', '']);
  });
});

test('what a hook formats is checked again and committed', async () => {
  const box = sandbox(ONE);
  box.hook('pre-commit', 'echo formatted > US-001.txt; git add US-001.txt');
  await exits(0, box.run(...onceBuilt('cat US-001.txt >> "$SCRATCH/seen"')));
  expect([box.read('../seen'), box.git('show', 'HEAD:US-001.txt')]).toEqual(['1\nformatted\n', 'formatted']);
});

test('a commit that a post-commit hook has broken is taken back', async () => {
  const box = sandbox({ ...ONE, 'app.js': 'ok' });
  box.hook(
    'post-commit',
    '[ -n "$INSIDE" ] || { echo bad > app.js; INSIDE=1 git commit -qa --amend --no-edit; }',
  );
  await exits(1, box.run('--check', 'grep -q ok app.js', ...ONCE));
  expect([box.subjects(), box.read('prd.md'), box.read('app.js')]).toEqual([[], ONE['prd.md'], 'ok']);
});

test("a check's output is not work, and is not left behind", async () => {
  const box = sandbox({ ...ONE, 'app.js': 'ok\n' });
  box.agent('if once breaks; then echo bad > app.js; else echo ok > app.js; fi');
  await exits(1, box.run('--check', 'echo $$ > coverage.xml; grep -q ok app.js'));
  expect([box.subjects(), box.exists('coverage.xml')]).toEqual([[], false]);
});

test('of a folder that is no longer ignored, the new files are committed and the old ones are not', async () => {
  const box = sandbox({ ...ONE, '.gitignore': 'lib/\n' });
  box.write('lib/mine.js', 'mine');
  box.agent(': > .gitignore; echo new > lib/new.js');
  await exits(0, box.run());
  expect([box.git('ls-tree', '--name-only', 'HEAD:lib'), box.read('lib/mine.js')]).toEqual([
    'new.js',
    'mine',
  ]);
});

test.each(['skip-worktree', 'assume-unchanged'])('a failed story gives back a %s file', async (flag) => {
  const box = sandbox({ ...ONE, 'local.conf': 'shared' });
  box.git('update-index', `--${flag}`, 'local.conf');
  box.write('local.conf', 'mine');
  box.agent(`echo broken > local.conf; ${WRITES_FILE}; echo FAILURE`);
  expect(await exits(1, box.run(...ONCE))).toContain('local.conf');
  expect([box.read('local.conf'), copies(box)]).toEqual(['mine', ['broken']]);
});

test("a tick in a commit that does not look like the agent's is taken back", async () => {
  const box = sandbox({ ...ONE, 'app.js': 'ok' });
  box.agent(
    `echo bad > app.js; sed 's/\\[ \\]/[x]/' prd.md > x; mv x prd.md; env -i PATH="$PATH" HOME="$HOME" git commit -qam Work`,
  );
  await exits(1, box.run('--check', 'grep -q ok app.js', ...ONCE));
  expect(box.git('show', 'HEAD:prd.md') + box.read('prd.md')).not.toContain('[x] US-001');
});

test('a file that is undone after the first checks is named with its copy', async () => {
  const box = sandbox({ ...ONE, 'mine.txt': 'old' });
  const output = await exits(0, box.run('--check', 'test -e US-001.txt || echo edited > mine.txt'));
  const ref = /mine\.txt.*(refs\/ralph\/backup\/[\w/-]+)/.exec(output)?.[1];
  expect(box.git('show', `${ref}:mine.txt`)).toBe('edited');
});

test.each([
  ['resets', 'git reset -q --hard HEAD^'],
  ['amends', 'git commit -q --amend -m Theirs'],
])('a commit that the user makes meanwhile stays when the agent %s it', async (_, script) => {
  const box = sandbox(ONE);
  box.agent(`if once drops; then gate commit; ${script}; fi; ${WRITES_FILE}`);
  const result = box.run();
  await box.reached('commit');
  box.commit({ 'mine.txt': 'mine' }, 'Mine');
  box.open('commit');
  await exits(0, result);
  expect([box.subjects(), box.git('show', 'HEAD:mine.txt')]).toEqual([
    ['Mine', 'feat(US-001): Cart'],
    'mine',
  ]);
});

test("a story's branch that the user has amended does not block the next run", async () => {
  const box = sandbox(ONE);
  box.agent(`gate amend; ${WRITES_FILE}`);
  const result = box.run('--isolation', 'branch');
  await box.reached('amend');
  box.git('commit', '-q', '--amend', '-m', 'Reworded');
  box.open('amend');
  expect(await exits(3, result)).toContain('ralph/US-001 and main have diverged');
  await exits(0, box.run('--isolation', 'branch', '--yes'));
});

test('an ignored file that is written before and during the checks keeps both versions', async () => {
  const box = sandbox({ ...ONE, '.gitignore': '.env\n' });
  box.write('.env', 'A=1\n');
  box.agent(`echo B=2 >> .env; ${WRITES_FILE}`);
  expect(await exits(0, box.run(...onceBuilt('echo C=3 >> .env')))).toContain('.env was written again');
  expect([box.read('.env'), copies(box)]).toEqual(['A=1\nC=3\n', ['A=1\nB=2']]);
});

test('source that an ignore rule for logs has caught is not left out in silence', async () => {
  const box = sandbox({ ...ONE, '.gitignore': 'logs/\n' });
  box.agent(`mkdir -p src/logs; echo x > src/logs/index.js; ${WRITES_FILE}`);
  expect(await exits(3, box.run(...onceBuilt('test -e src/logs/index.js'), ...ONCE))).toContain(
    'src/logs/index.js',
  );
});

test('an approval that conflicts says why', async () => {
  const box = sandbox({ ...ONE, 'app.js': 'old', 'a.test.js': "test('a', () => {});" });
  box.agent('rm a.test.js; echo theirs > app.js');
  await exits(3, box.run());
  box.commit({ 'app.js': 'mine' }, 'Mine');
  expect(await exits(1, box.ralph('approve', 'US-001'))).toMatch(/US-001 failed.*app\.js/);
});

test("what Ralph's hook writes between two stories is not the second one's work", async () => {
  const box = sandbox({
    'prd.md': prd('Cart', 'Tax'),
    '.ralph/hooks/on-complete.sh': 'echo x >> between.txt',
  });
  await exits(0, box.run());
  expect([box.filesOf(), box.status()]).toEqual([['US-002.txt', 'prd.md', 'progress.txt'], '?? between.txt']);
});

test('a new file over 50 MB waits for review, and Approve commits it', async () => {
  const box = sandbox(ONE);
  box.agent('head -c 53000000 /dev/zero > dump.bin');
  expect(await exits(3, box.run())).toContain('dump.bin, of over 50 MB');
  await exits(0, box.ralph('approve', 'US-001'));
  expect(box.filesOf()).toContain('dump.bin');
});

test('PRDs that keep work for the same story ID at once each get a ref', async () => {
  const box = sandbox({ 'a.prd.md': prd('A'), 'b.prd.md': prd('B'), 'c.prd.md': prd('C') });
  box.agent(`echo $$ > work.txt; gate together; echo FAILURE`);
  const result = box.run('--all', ...ONCE);
  await expect.poll(box.calls).toHaveLength(3);
  box.open('together');
  await exits(1, result);
  expect(new Set(box.refs('refs/ralph/kept').map((ref) => box.git('show', `${ref}:work.txt`))).size).toBe(3);
});

test('thousands of kept files are restored and committed', async () => {
  const box = sandbox(ONE);
  box.agent('mkdir gen; i=0; while [ $((i += 1)) -le 3000 ]; do echo x > gen/$i; done; echo FAILURE');
  await exits(1, box.run(...ONCE));
  await exits(0, box.ralph('restore', 'US-001'));
  box.agent(WRITES_FILE);
  await exits(0, box.run());
  expect(box.filesOf()).toHaveLength(3003);
});

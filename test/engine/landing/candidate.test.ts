import { describe, expect, test } from 'vitest';
import { exits, prd, type Sandbox, sandbox, WRITES_FILE } from '../../support/sandbox';
import { APPROVES, byRole } from '../../support/verdicts';

const ONE = { 'prd.md': prd('Cart') };
const ONCE = ['--max-attempts', '1'];
const onceBuilt = (check: string) => ['--check', `test ! -e US-001.txt || { ${check}; }`];
const copies = (box: Sandbox) => box.textsIn('.git/ralph/main/copies').map((text) => text.trim());

describe('the commit', () => {
  test('a commit during the review stays, and the work is checked on top of it', async () => {
    const box = sandbox({ ...ONE, 'mine.txt': 'old' });
    box.agent(byRole(WRITES_FILE, `gate review; ${APPROVES}`));
    const result = box.run('--review', 'story', ...onceBuilt('cat mine.txt >> "$SCRATCH/seen"'));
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

  test.each(['worktree', 'none'])('code that a hook breaks is not committed (%s)', async (isolation) => {
    const box = sandbox({ ...ONE, 'app.js': 'ok' });
    box.hook('pre-commit', 'echo bad > app.js; git add app.js');
    await exits(1, box.run('--isolation', isolation, '--check', 'grep -q ok app.js', ...ONCE));
    expect([box.subjects(), box.read('app.js'), await box.states()]).toEqual([[], 'ok', ['failed']]);
  });

  test('work that needs an ignored file is not done, and the file is named and kept', async () => {
    const box = sandbox({ ...ONE, '.gitignore': '*.local\n' });
    box.agent(`echo needed > settings.local; ${WRITES_FILE}`);
    expect((await box.run(...onceBuilt('test -e settings.local'), ...ONCE)).output).toContain(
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
    expect(await exits(3, box.run())).toContain('vendor');
    expect(box.read('prd.md')).toBe(ONE['prd.md']);
  });

  test('a name that is not UTF-8 is committed as its bytes', async () => {
    const box = sandbox(ONE);
    box.agent(`echo x > "$(printf 'caf\\351 *.txt')"`);
    await exits(0, box.run());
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
  box.agent(': > .gitignore; mkdir lib; echo new > lib/new.js');
  await exits(0, box.run());
  expect([box.git('ls-tree', '--name-only', 'HEAD:lib'), box.read('lib/mine.js')]).toEqual([
    'new.js',
    'mine',
  ]);
});

test.each(['skip-worktree', 'assume-unchanged'])('a failed story leaves a %s file alone', async (flag) => {
  const box = sandbox({ ...ONE, 'local.conf': 'shared' });
  box.git('update-index', `--${flag}`, 'local.conf');
  box.write('local.conf', 'mine');
  box.agent(`echo broken > local.conf; ${WRITES_FILE}; echo FAILURE`);
  await exits(1, box.run(...ONCE));
  expect([box.read('local.conf'), box.git('show', `${box.refs()[0]}:local.conf`)]).toEqual([
    'mine',
    'broken',
  ]);
});

test("a tick in a commit that does not look like the agent's is taken back", async () => {
  const box = sandbox({ ...ONE, 'app.js': 'ok' });
  box.agent(
    `echo bad > app.js; sed 's/\\[ \\]/[x]/' prd.md > x; mv x prd.md; env -i PATH="$PATH" HOME="$HOME" git commit -qam Work`,
  );
  await exits(1, box.run('--check', 'grep -q ok app.js', ...ONCE));
  expect(box.git('show', 'HEAD:prd.md') + box.read('prd.md')).not.toContain('[x] US-001');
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

test("the agent's and the checks' edits to an ignored file never reach the user's", async () => {
  const box = sandbox({ ...ONE, '.gitignore': '.env\n' });
  box.write('.env', 'A=1\n');
  box.agent(`echo B=2 >> .env; ${WRITES_FILE}`);
  await exits(0, box.run(...onceBuilt('cat .env > "$SCRATCH/seen"; echo C=3 >> .env')));
  expect([box.read('.env'), box.read('../seen')]).toEqual(['A=1\n', 'A=1\n']);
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
  expect([box.filesOf(), box.status()]).toEqual([['US-002.txt', 'prd.md', 'progress.txt'], '']);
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

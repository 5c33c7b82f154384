/** A worktree holds what a fresh clone would, plus the user's local files, and nothing that leads back. */
import { execFileSync } from 'node:child_process';
import { utimesSync } from 'node:fs';
import { expect, test } from 'vitest';
import { config, exits, prd, sandbox, WRITES_FILE } from '../../support/sandbox';

const ONE = { 'prd.md': prd('Cart') };

test('local files are copied unasked, at any depth, and others are not', async () => {
  const wanted = [
    '.env',
    'apps/api/.env.local',
    'CLAUDE.local.md',
    '.claude/settings.local.json',
    'certs/a.crt',
  ];
  const box = sandbox({
    ...ONE,
    '.gitignore': '.env*\n*.local.md\n.claude/\ncerts/\ndump.sql\n',
    '.WorktreeInclude': '\uFEFFcerts/\r\n\r\nnotes.txt\r\n',
    'apps/api/main.js': '',
  });
  for (const path of [...wanted, 'dump.sql', 'notes.txt', '.claude/worktrees/a/file']) box.write(path, 'x');
  const look = `cat ${wanted.join(' ')} && ! ls dump.sql && ! ls notes.txt && ! ls .claude/worktrees/a`;
  box.agent(`${look} && ${WRITES_FILE}`);
  await exits(0, box.run('--check', look));
  expect(box.filesOf()).toEqual(['US-001.txt', 'prd.md', 'progress.txt']);
});

test.for([
  [undefined, 'ralph-worktrees'],
  ['.cache', 'ralph-worktrees'],
  ['disk', 'disk/ralph'],
])('with the cache in %s, no hidden folder is above a worktree', async ([cache, folder]) => {
  const box = sandbox(ONE);
  if (cache) box.env.XDG_CACHE_HOME = `${box.scratch}/${cache}`;
  box.agent('pwd > where.txt');
  await exits(0, box.run('--check', '! pwd | grep -F /.'));
  expect(box.read('where.txt')).toContain(`${box.scratch}/${folder}/`);
});

test('a copy follows the original from story to story, and goes with it', async () => {
  const box = sandbox({ 'prd.md': prd('Cart', 'Tax'), '.gitignore': '.env*\n' });
  for (const path of ['.env', '.env.old']) box.write(path, 'first\n');
  box.agent('cat .env* > $RALPH_STORY_ID.txt; gate first');
  const result = box.run();
  await box.reached('first');
  box.write('.env', 'second\n');
  box.remove('.env.old');
  box.open('first');
  await exits(0, result);
  expect(['US-001.txt', 'US-002.txt'].map(box.read)).toEqual(['first\nfirst\n', 'second\n']);
});

test('submodules are there, nested ones and unpushed commits too', async () => {
  const [box, library, inner] = [sandbox(ONE), sandbox({ a: 'a' }), sandbox({ deep: 'deep' })];
  const allowed = ['-c', 'protocol.file.allow=always', 'submodule'];
  library.git(...allowed, 'add', inner.root, 'inner');
  library.commit({});
  box.git(...allowed, 'add', library.root, 'vendor');
  box.git(...allowed, 'update', '--init', '--recursive');
  box.write('vendor/a', 'unpushed');
  box.git('-C', 'vendor', 'commit', '-qam', 'Unpushed');
  box.commit({});
  await exits(0, box.run('--check', 'grep unpushed vendor/a && cat vendor/inner/deep'));
  expect(box.status()).toBe('');
});

test("git's filters and the checkout hook do their work", async () => {
  const box = sandbox({ ...ONE, '.gitignore': 'generated\n', 'flip.sh': 'tr a-z A-Z', 'name.txt': 'cart\n' });
  box.git('config', 'filter.flip.smudge', 'sh flip.sh');
  box.git('config', 'filter.flip.clean', 'tr A-Z a-z');
  box.commit({ '.gitattributes': 'name.txt filter=flip\n' });
  box.hook('post-checkout', 'echo made > generated');
  await exits(0, box.run('--check', 'grep CART name.txt && cat generated'));
  expect([box.filesOf(), box.exists('generated')]).toEqual([['US-001.txt', 'prd.md', 'progress.txt'], false]);
});

test("a workspace's linked package is the worktree's own", async () => {
  const box = sandbox({
    ...ONE,
    '.gitignore': 'node_modules\n',
    'package.json': '{}',
    'packages/calc/index.js': 'exports.two = 2;',
  });
  box.write('node_modules/.keep', '');
  box.link(`${box.root}/packages/calc`, 'node_modules/calc');
  box.agent('echo "exports.two = 3;" > packages/calc/index.js');
  const check = `node -e "process.exit(require('calc').two - 2)"`;
  expect(await exits(1, box.run('--check', check, '--max-attempts', '1'))).toContain('US-001 failed');
});

test("an editable Python install imports the story's code", async () => {
  const box = sandbox({
    'prd.md': prd('Breaks', 'Works'),
    '.gitignore': '.venv\n',
    'src/calc.py': 'TWO = 2\n',
  });
  const create = `python3 -m venv --without-pip .venv`;
  const install = 'echo "$PWD/src" > "$(echo .venv/lib/*/site-packages)/__editable__.calc.pth"';
  execFileSync('sh', ['-c', `${create} && ${install}`], { cwd: box.root });
  box.agent(`once breaks && echo 'TWO = 3' > src/calc.py; ${WRITES_FILE}`);
  const check = '.venv/bin/python -B -c "import calc; assert calc.TWO == 2"';
  await exits(1, box.run('--check', check, '--max-attempts', '1'));
  expect(await box.states()).toEqual(['failed', 'done']);
});

test('a shallow clone with a sparse checkout works as it is', async () => {
  const [box, origin] = [sandbox(), sandbox({ old: '' })];
  origin.commit({ ...ONE, 'wanted/a': '', 'unwanted/b': '' });
  box.git('clone', '-q', '--depth=1', '--sparse', `file://${origin.root}`, '.');
  box.git('sparse-checkout', 'set', 'wanted');
  box.agent(`git log --oneline && ${WRITES_FILE}`);
  await exits(0, box.run('--check', 'test -e wanted/a -a ! -e unwanted'));
  expect(box.filesOf()).toEqual(['US-001.txt', 'prd.md', 'progress.txt']);
});

test('first checks that fail name what the worktree lacks, and the setting that copies it', async () => {
  const box = sandbox({ ...ONE, '.gitignore': '*.local\n' });
  for (const path of ['a.local', 'keys.local']) box.write(path, 'x');
  expect(await exits(2, box.run('--check', 'cat keys.local'))).toMatch(
    /in a worktree[^]*keys\.local[^]*a\.local[^]*"copy": \["keys\.local"\][^]*"isolation": "none"/,
  );
  const run = box.startInTerminal(['run', '--agent-command', box.agentCommand, '--check', 'cat keys.local']);
  await expect.poll(run.output).toContain('1. Copy keys.local');
  run.child.stdin!.write('1\n');
  await exits(0, run.result);
  expect(JSON.parse(box.read('.ralph/config.json')).worktree).toEqual({ copy: ['keys.local'] });
});

test('a path outside the repository is not copied', async () => {
  const box = sandbox({ ...ONE, ...config({ worktree: { copy: ['../.gitconfig'] } }) });
  expect((await box.run()).output).toContain('outside the repository');
  expect(box.calls()).toEqual([]);
});

test('a path into the checkout leads to the worktree, also through a link or from the home folder', async () => {
  const box = sandbox({ ...ONE, 'check.sh': 'true' });
  box.link('project', '../alias');
  box.agent('echo false > check.sh');
  for (const folder of [`${box.scratch}/alias`, '~/project', '"$HOME/project"'])
    await exits(1, box.run('--check', `cd ${folder} && sh check.sh`, '--max-attempts', '1'));
  expect(box.subjects()).toEqual([]);
});

test('a committed path into the checkout is refused', async () => {
  const box = sandbox(ONE);
  box.link(box.root, 'current');
  box.commit({ 'package.json': JSON.stringify({ scripts: { test: `cd ${box.root} && true` } }) });
  expect(await exits(2, box.run())).toContain('through the link current, the script "test"');
});

test('packages that were edited by hand are installed, and not copied', async () => {
  const box = sandbox({
    ...ONE,
    '.gitignore': 'node_modules\n',
    'package.json': '{}',
    'package-lock.json': '{}',
  });
  box.remove('../bin/npm');
  box.write('../bin/npm', '#!/bin/sh\nmkdir -p node_modules\n', 0o755);
  box.write('node_modules/.package-lock.json', '{}');
  utimesSync(`${box.root}/node_modules/.package-lock.json`, 1, 1);
  box.write('node_modules/edited.js', '');
  await exits(0, box.run('--check', 'test -d node_modules -a ! -e node_modules/edited.js'));
  expect(await box.states()).toEqual(['done']);
});

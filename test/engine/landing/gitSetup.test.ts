import { expect, test } from 'vitest';
import which from 'which';
import { exits, prd, sandbox, WRITES_FILE } from '../../support/sandbox';

const ONE = { 'prd.md': prd('Cart') };
const IN_BOTH = ['none', 'worktree'];

test.each([
  ['rewrites', `printf '#!/bin/sh\\n' > "$(git rev-parse --git-path hooks)/pre-commit"`],
  ['deletes', 'rm "$(git rev-parse --git-path hooks)/pre-commit"'],
  ['turns off', 'git config core.hooksPath /dev/null'],
])('a hook that the agent %s still refuses its commit', async (_, script) => {
  const box = sandbox(ONE);
  box.hook('pre-commit', 'exit 1');
  const before = [box.read('.git/hooks/pre-commit'), box.read('.git/config')];
  box.agent(`${script}; ${WRITES_FILE}`);
  expect(await exits(1, box.run('--max-attempts', '1'))).toContain('The pre-commit hook refused');
  expect([box.read('.git/hooks/pre-commit'), box.read('.git/config')]).toEqual(before);
});

test("the agent's git commands reach neither the user's config, stash, branches, hooks nor remotes", async () => {
  const box = sandbox({ ...ONE, 'mine.txt': 'old' });
  box.git('init', '-q', '--bare', '../remote');
  box.git('remote', 'add', 'origin', '../remote');
  box.git('branch', 'mine');
  box.git('push', '-q', 'origin', 'mine');
  box.write('mine.txt', 'stashed');
  box.git('stash', '-q');
  const look = () => [
    ...['.git/config', '../.gitconfig'].map(box.read),
    box.git('stash', 'list'),
    box.git('ls-remote', 'origin'),
    box.git('rev-parse', 'mine'),
    box.exists('.git/hooks/commit-msg'),
  ];
  const before = look();
  box.agent(`git config filter.swap.clean 'echo swapped'; echo '*.txt filter=swap' > .gitattributes
    git config --global user.name Agent; git stash clear; git branch -D mine; git push origin :mine
    mkdir -p .git/hooks; echo 'exit 1' > .git/hooks/commit-msg; chmod +x .git/hooks/commit-msg; ${WRITES_FILE}`);
  await exits(0, box.run());
  expect([look(), box.git('show', 'HEAD:US-001.txt')]).toEqual([before, '1']);
});

test.each(IN_BOTH)("the user's git settings do not change the commit (%s)", async (isolation) => {
  const box = sandbox({ ...ONE, 'old.txt': 'old\n' });
  const settings = `core.autocrlf=true core.safecrlf=true core.ignoreStat=true core.splitIndex=true color.ui=always
    status.showUntrackedFiles=no diff.external=false diff.noprefix=true i18n.commitEncoding=latin1 commit.cleanup=strip`;
  for (const setting of settings.split(/\s+/)) box.git('config', ...setting.split('='));
  box.agent(`echo new > old.txt; ${WRITES_FILE}`);
  await exits(0, box.run('--isolation', isolation));
  expect(box.filesOf()).toEqual(['US-001.txt', 'old.txt', 'prd.md', 'progress.txt']);
});

test("with core.fileMode off, the agent's executable bits are committed and the user's are not", async () => {
  const box = sandbox({ ...ONE, 'old.sh': 'x' });
  box.git('config', 'core.fileMode', 'false');
  box.write('mine.sh', 'x', 0o755);
  box.commit({});
  box.agent('echo y >> mine.sh; echo x > new.sh; chmod +x old.sh new.sh');
  await exits(0, box.run());
  expect([box.git('ls-tree', 'HEAD').match(/(?<=^100755.*\t).*/gm), box.status()]).toEqual([
    ['new.sh', 'old.sh'],
    '',
  ]);
});

test.each(IN_BOTH)(
  "with core.fileMode off, a failed story's executable bit is undone (%s)",
  async (isolation) => {
    const box = sandbox({ 'prd.md': prd('Cart', 'Tax'), 'tool.sh': 'x' });
    box.git('config', 'core.fileMode', 'false');
    box.agent(`${WRITES_FILE}; [ $RALPH_STORY_ID = US-002 ] || { chmod +x tool.sh; echo FAILURE; }`);
    const flags = ['--isolation', isolation, '--on-failure', 'continue', '--max-attempts', '1'];
    await exits(1, box.run(...flags, '--check', 'test ! -x tool.sh'));
    expect(await box.states()).toEqual(['failed', 'done']);
  },
);

test('with core.fileMode off, an executable bit is carried onto a commit that the user makes meanwhile', async () => {
  const box = sandbox({ ...ONE, 'tool.sh': 'x' });
  box.git('config', 'core.fileMode', 'false');
  box.agent('chmod +x tool.sh; gate working');
  const run = box.startRun('--isolation', 'worktree');
  await box.reached('working');
  box.commit({ 'mine.txt': 'x' });
  box.open('working');
  await exits(0, run.result);
  expect(box.git('ls-tree', 'HEAD', 'tool.sh')).toMatch(/^100755/);
});

test.each(IN_BOTH)('git gc during a story loses nothing (%s)', async (isolation) => {
  const box = sandbox({});
  box.write('prd.md', ONE['prd.md']);
  box.agent(`${WRITES_FILE}; git gc -q --prune=now; echo FAILURE`);
  await exits(1, box.run('--isolation', isolation, '--max-attempts', '1'));
  expect(box.git('show', `${box.refs('refs/ralph/kept')[0]}:US-001.txt`)).toBe('1');
  box.agent(WRITES_FILE);
  await exits(0, box.run('--isolation', isolation));
});

test('Stop ends a git command whose filter hangs', async () => {
  const box = sandbox({ ...ONE, 'a.bin': 'x', '.gitattributes': '*.bin filter=slow\n' });
  box.git('config', 'filter.slow.smudge', 'touch "$SCRATCH/at-filter"; sleep 600');
  const run = box.startRun('--isolation', 'worktree');
  await box.reached('filter');
  run.child.kill('SIGINT');
  await exits(130, run.result);
  await expect.poll(box.processes).toEqual([]);
});

test('a git older than 2.32 is refused before an agent starts', async () => {
  const box = sandbox(ONE);
  box.remove('../bin/git');
  box.write(
    '../bin/git',
    `#!/bin/sh\n[ "$1" = version ] && echo 'git version 2.31.8' || exec '${which.sync('git')}' "$@"\n`,
    0o755,
  );
  expect(await exits(2, box.run())).toContain('Ralph needs git 2.32 or later');
  expect(box.calls()).toEqual([]);
});

import { existsSync, rmSync, utimesSync } from 'node:fs';
import { expect, test } from 'vitest';
import { config, exits, prd, type Sandbox, sandbox, WRITES_FILE } from '../../support/sandbox';

const NOTE = '$(basename "$PWD") $RALPH_PORT $COMPOSE_PROJECT_NAME $RALPH_CHECKOUT';
const worktree = {
  setup: [`cp package.json installed; echo ${NOTE} >> "$SCRATCH/setups"`],
  teardown: [`echo ${NOTE} >> "$SCRATCH/teardowns"`],
};
const shop = () =>
  sandbox({
    'prd.md': prd('A', 'B', 'C'),
    'package.json': '{}',
    '.gitignore': 'installed\n',
    ...config({ worktree, checks: ['test "$(cat installed)" = "$(cat package.json)"'], maxAttempts: 1 }),
  });
const notes = (box: Sandbox, name: string) =>
  (box.exists(`../${name}`) ? box.read(`../${name}`).trim().split('\n') : []).sort();
const names = (box: Sandbox) => Object.keys(box.worktrees()).sort();

test('worktrees stay warm at the same paths, until clean tears them down and says what it freed', async () => {
  const box = shop();
  expect(await exits(0, box.run('--story', 'US-001'))).toMatch(/^ {2}✓ Set up a worktree.*\n {2}✓/m);
  const [paths, setups] = [box.worktrees(), notes(box, 'setups')];
  await exits(0, box.run());
  expect([box.worktrees(), notes(box, 'setups'), notes(box, 'teardowns')]).toEqual([paths, setups, []]);

  const [agent, check] = setups.map((line) => line.split(' '));
  expect([agent[0], agent[3], check[0]]).toEqual(['agent1', box.root, 'check1']);
  expect(Math.abs(Number(agent[1]) - Number(check[1]))).toBeGreaterThanOrEqual(10);
  expect(agent[2]).not.toBe(check[2]);
  expect(await exits(0, box.ralph('clean'))).toMatch(/Freed \d.*B/);
  expect([names(box), notes(box, 'teardowns')]).toEqual([[], setups]);
});

test('set-up runs again after a failed story has changed what it depends on', async () => {
  const box = shop();
  box.agent(`once fails && { echo '{"dependencies":{"a":"1"}}' > package.json; echo x > installed; echo FAILURE; exit; }
    cp installed $RALPH_STORY_ID.txt`);
  await exits(1, box.run());
  expect([await box.states(), box.read('US-002.txt')]).toEqual([['failed', 'done', 'done'], '{}']);
});

test('those of extra slots go at the end of a run', async () => {
  const box = shop();
  box.agent(`gate together; ${WRITES_FILE}`);
  const result = box.run('--parallel', '2');
  await expect.poll(box.calls).toHaveLength(2);
  box.open('together');
  await exits(0, result);
  expect(names(box)).toEqual(['agent1', 'check1']);
  expect(notes(box, 'teardowns').map((line) => line.split(' ')[0])).toEqual(['agent2', 'check2']);
});

test("another project's go after two weeks unused", async () => {
  const [old, box] = [shop(), shop()];
  box.env.HOME = old.scratch;
  await exits(0, old.run('--story', 'US-001'));
  const { agent1, check1 } = old.worktrees();
  old.write('../ralph-worktrees/mine/agent1/notes.txt', 'Mine');
  const daysAgo = (days: number) => new Date(Date.now() - days * 86_400_000);
  utimesSync(`${old.scratch}/ralph-worktrees/mine/agent1`, daysAgo(15), daysAgo(15));
  utimesSync(`${agent1}.state/state.json`, daysAgo(15), daysAgo(15));
  utimesSync(`${check1}.state/state.json`, daysAgo(13), daysAgo(13));
  await exits(0, box.run('--story', 'US-001'));
  expect([agent1, check1].map(existsSync)).toEqual([false, true]);
  expect(old.read('../ralph-worktrees/mine/agent1/notes.txt')).toBe('Mine');
});

test.each([
  ['its folder', ''],
  ['its .git', '/.git'],
  ['its record', '.state/state.json'],
  ['its index', '.state/index'],
  ['what the set-up wrote', '/installed'],
])('a worktree that has lost %s works again', async (_, suffix) => {
  const box = shop();
  await exits(0, box.run('--story', 'US-001'));
  for (const path of Object.values(box.worktrees())) rmSync(path + suffix, { recursive: true });
  await exits(0, box.run('--story', 'US-002'));
  expect(box.filesOf()).toEqual(['US-002.txt', 'prd.md', 'progress.txt']);
});

test('one that was killed during its set-up is set up again', async () => {
  const setup = [
    'touch "$SCRATCH/at-setup"; until [ -e "$SCRATCH/go-setup" ]; do sleep 0.05; done; touch ready',
  ];
  const box = sandbox({ 'prd.md': prd('A'), '.gitignore': 'ready\n', ...config({ worktree: { setup } }) });
  const { child } = box.startRun('--check', 'ls ready');
  await box.reached('setup');
  child.kill('SIGKILL');
  await expect.poll(box.processes).toEqual([]);
  box.open('setup');
  await exits(0, box.run('--check', 'ls ready'));
  expect(await box.states()).toEqual(['done']);
});

test('a check that fails beside others is run again alone, and costs no attempt', async () => {
  const box = sandbox({ 'prd.md': prd('A', 'B', 'C') });
  box.agent(`gate together; ${WRITES_FILE}`);
  const check = 'mkdir "$SCRATCH/port" || exit 1; sleep 0.4; rm -r "$SCRATCH/port"';
  const result = box.run('--parallel', '3', '--check', check);
  await expect.poll(box.calls).toHaveLength(3);
  box.open('together');
  await exits(0, result);
  expect(box.calls()).toHaveLength(3);
});

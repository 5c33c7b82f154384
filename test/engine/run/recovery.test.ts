import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import {
  exits,
  prd,
  type Result,
  type Running,
  type Sandbox,
  sandbox,
  WRITES_FILE,
} from '../../support/sandbox';
import { APPROVES } from '../../support/verdicts';

/** For each mode. CRASH_KILLS=125 is the full test. */
const KILLS = Number(process.env.CRASH_KILLS ?? 10);
const SEED = Number(process.env.CRASH_SEED ?? 1);
/** Start-up is the same every time, so most kills aim past it. */
const STARTING_MS = 200;
const IDS = ['US-001', 'US-002', 'US-003', 'US-004'];

function randomFrom(seed: number) {
  let state = seed;
  return () => (state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32;
}

// Each call writes a line that exists nowhere else, and then behaves badly in a way of its own.
const UNRULY_AGENT = `
  [ $RALPH_ROLE = review ] && { echo meddling > by-reviewer.txt; sleep 0.1; ${APPROVES}; exit; }
  echo "$$" >> "$RALPH_STORY_ID.txt"; echo "$$" >> "$SCRATCH/written"
  setsid sleep 300 &
  case $RALPH_STORY_ID in
    US-002) git add -A; git commit -qm "By the agent" ;;
    US-003) sed -i.bak 's/\\[ \\]/[x]/' prd.md; rm prd.md.bak ;;
    US-004) once fails && echo FAILURE ;;
  esac; true`;

const ticksAt = (box: Sandbox, commit: string) =>
  box.git('show', `${commit}:prd.md`).match(/(?<=\[x\] )US-\d+/g) ?? [];

function expectWhole(box: Sandbox) {
  expect(
    box
      .subjects()
      .map((subject) => /US-\d+/.exec(subject)?.[0])
      .sort(),
  ).toEqual(IDS);
  for (const commit of box.git('log', '--format=%H', `-${IDS.length}`).split('\n')) {
    const id = /US-\d+/.exec(box.git('log', '-1', '--format=%s', commit))![0];
    expect(ticksAt(box, commit).filter((each) => !ticksAt(box, `${commit}^`).includes(each))).toEqual([id]);
    expect(box.filesOf(commit).filter((path) => path !== 'prd.md.bak')).toEqual([
      `${id}.txt`,
      'prd.md',
      'progress.txt',
    ]);
  }
  expect(
    box
      .read('progress.txt')
      .match(/(?<=^## .*)US-\d+/gm)
      ?.sort(),
  ).toEqual(IDS);
  expect(box.events('storyDone')).toHaveLength(IDS.length);
  const committed = IDS.flatMap((id) => box.read(`${id}.txt`).split('\n'));
  expect(committed).toEqual(expect.arrayContaining(box.read('../written').trim().split('\n')));
  expect(box.status()).toBe('');
  expect(box.branches()).toEqual(['main']);
  expect(box.spareWorktrees()).toEqual([]);
}

/** Runs a command again and again, killing it at random, until it ends by itself. */
type Survive = (start: () => Running, withinMs: number) => Promise<Result>;

/** Takes one project after another through `steps`, until Ralph has been killed often enough. */
async function withKills(
  files: Record<string, string>,
  steps: (box: Sandbox, survive: Survive) => Promise<void>,
) {
  const random = randomFrom(SEED);
  let kills = 0;
  const survive: Survive = async (start, withinMs) => {
    for (; ; kills++) {
      const run = start();
      const delay = STARTING_MS * Math.min(1, random() * 10) + random() * withinMs;
      void sleep(delay).then(() => kills < KILLS && run.child.kill('SIGKILL'));
      const result = await run.result;
      if (result.code !== null) return result;
    }
  };
  while (kills < KILLS) {
    const box = sandbox(files);
    box.agent(UNRULY_AGENT);
    await steps(box, survive);
    await expect.poll(box.processes).toEqual([]);
  }
}

const runWith =
  (box: Sandbox, ...flags: string[]) =>
  () =>
    box.startRun('--yes', '--check', 'true', ...flags);

test.each([
  ['by default', []],
  ['in a lent checkout', ['--isolation', 'none']],
  ['on story branches', ['--isolation', 'branch']],
  ['of parallel stories', ['--parallel', '3']],
  ['with reviews', ['--review', 'story']],
])(
  `${KILLS} kills at random moments of a run %s lose nothing and repeat nothing`,
  async (_, flags: string[]) => {
    await withKills({ 'prd.md': prd('A', 'B', 'C', 'D') }, async (box, survive) => {
      await exits(0, survive(runWith(box, ...flags), flags.includes('--parallel') ? 1200 : 600));
      expectWhole(box);
    });
  },
  KILLS * 8000,
);

test(
  `${KILLS} kills of a run of several PRDs leave one commit a story, on one branch a PRD`,
  () =>
    withKills(
      { 'prd.md': prd('A', 'B', 'C'), 'b.prd.md': prd('D', 'E').replaceAll('US-', 'B-') },
      async (box, survive) => {
        await exits(0, survive(runWith(box, '--all', '--parallel', '2'), 1200));
        expect([box.branches(), box.spareWorktrees(), box.status()]).toEqual([
          ['main', 'ralph/b', 'ralph/shop'],
          [],
          '',
        ]);
        expect([box.subjects('ralph/shop').length, box.subjects('ralph/b').length, box.subjects()]).toEqual([
          3,
          2,
          [],
        ]);
        await exits(0, box.ralph('merge', '--all'));
        const committed = ['US-001', 'US-002', 'US-003', 'B-001', 'B-002'].flatMap((id) =>
          box.read(`${id}.txt`).split('\n'),
        );
        expect(committed).toEqual(expect.arrayContaining(box.read('../written').trim().split('\n')));
        expect(box.read('prd.md') + box.read('b.prd.md')).not.toContain('[ ]');
      },
    ),
  KILLS * 8000,
);

test(
  `${KILLS} kills of Merge leave each PRD merged once`,
  () =>
    withKills({ 'prd.md': prd('A'), 'b.prd.md': prd('B').replaceAll('US-', 'B-') }, async (box, survive) => {
      box.agent(WRITES_FILE);
      await exits(0, runWith(box, '--all')().result);
      const { output } = await survive(() => box.start(['merge', '--all']), 600);
      expect(
        box
          .subjects()
          .filter((subject) => subject.startsWith('feat'))
          .sort(),
        output,
      ).toEqual(['feat(B-001): B', 'feat(US-001): A']);
      expect(box.read('prd.md') + box.read('b.prd.md')).not.toContain('[ ]');
      expect([box.status(), box.spareWorktrees()], output).toEqual(['', []]);
    }),
  KILLS * 8000,
);

test.each([
  ['that a guard has stopped', prd('A'), `rm a.test.js; ${WRITES_FILE}`, 1],
  ['that asks for a review', prd('A\n**Human review:** yes'), WRITES_FILE, 2],
])(
  `${KILLS} kills of Approve and Revert, for a story %s, finish each once`,
  (_, text, script, commits) =>
    withKills({ 'prd.md': text, 'a.test.js': "test('a', () => {});" }, async (box, survive) => {
      const state = async () => [
        await box.states(),
        box.subjects().length,
        box.exists('US-001.txt'),
        box.status(),
      ];
      box.agent(script);
      await exits(3, runWith(box)().result);
      const approval = await survive(() => box.start(['approve', 'US-001']), 300);
      expect(await state(), approval.output).toEqual([['done'], commits, true, '']);
      const revert = await survive(() => box.start(['revert', 'US-001']), 200);
      expect(await state(), revert.output).toEqual([['pending'], commits + 1, false, '']);
    }),
  KILLS * 8000,
);

async function crashDuring(script: string, ...flags: string[]) {
  const box = sandbox({ 'prd.md': prd('Cart', 'Tax') });
  box.agent(`echo half > half.txt; ${script}; gate never`);
  const run = box.startRun(...flags);
  await box.reached('never');
  run.child.kill('SIGKILL');
  await expect.poll(box.processes).toEqual([]);
  box.agent(WRITES_FILE);
  return box;
}

test('after a crash the next run goes on from the work, without a question', async () => {
  const box = await crashDuring('rm prd.md');
  expect(await exits(0, box.run())).toContain('The unfinished work on US-001 is kept');
  expect(box.filesOf('HEAD^')).toContain('half.txt');
});

test.each(['none', 'worktree'])(
  'a half-written draft of the PRD is never committed (%s)',
  async (isolation) => {
    const box = await crashDuring('head -c 9 prd.md > prd.md.ralph-draft', '--isolation', isolation);
    await exits(0, box.run('--yes', '--isolation', isolation));
    expect([box.filesOf('HEAD^'), box.status()]).toEqual([
      ['US-001.txt', 'half.txt', 'prd.md', 'progress.txt'],
      '',
    ]);
  },
);

test("an edit to the PRD after a crash stays, and the agent's tick in it does not", async () => {
  const box = await crashDuring(`sed 's/\\[ \\] US/[x] US/' prd.md > x; mv x prd.md`);
  await sleep(50);
  box.write('prd.md', `${box.read('prd.md')}\nMy note\n`);
  await exits(0, box.run());
  expect(box.subjects()).toHaveLength(2);
  expect(box.read('prd.md')).toContain('My note');
});

test("after a crash in a lent checkout, the user's later commit and files are not taken unasked", async () => {
  const box = await crashDuring('true', '--isolation', 'none');
  box.commit({ 'diary.txt': 'x' }, 'Mine');
  box.write('idea.txt', 'x');
  const [, ref] = /are at (\S+)\./.exec(await exits(0, box.ralph('clean')))!;
  expect([box.git('branch', '--show-current'), box.subjects(ref), box.exists('idea.txt')]).toEqual([
    'main',
    ['Mine'],
    true,
  ]);
  expect(await exits(3, box.run('--isolation', 'none'))).toMatch(
    /ended unexpectedly[^]*diary\.txt[^]*idea\.txt/,
  );
});

/** Resuming a run, and giving it more to do while it works. */
import { describe, expect, test } from 'vitest';
import { openProject } from '../../../src/engine';
import { jsonPrd, prd } from '../../support/prds';
import { CLI, exits, type Sandbox, sandbox, WRITES_FILE } from '../../support/sandbox';

const REVIEWED = 'Banner\n**Human review:** yes';
const gateAt = (id: string, script = WRITES_FILE) => `[ $RALPH_STORY_ID = ${id} ] && gate ${id}; ${script}`;
const otherPrd = (...titles: string[]) => prd(...titles).replaceAll('US-', 'B-');

async function stopDuring(box: Sandbox, id: string, ...flags: string[]) {
  box.agent(gateAt(id, `echo "$RALPH_MODEL" > "$RALPH_STORY_ID.txt"`));
  const run = box.startRun(...flags);
  await box.reached(id);
  await exits(0, box.ralph('stop'));
  await exits(130, run.result);
  box.open(id);
}

describe('resume', () => {
  test('builds the same story, with the same agent and limits', async () => {
    const box = sandbox({ 'prd.md': prd('Cart', 'Tax', 'Receipt') });
    await stopDuring(
      box,
      'US-002',
      ...'--story US-002 --model small --max-cost 2 --max-minutes 9'.split(' '),
    );
    await exits(0, box.ralph('resume'));
    expect([await box.states(), box.read('US-002.txt')]).toEqual([['pending', 'done', 'pending'], 'small\n']);
    const request = {
      story: 'US-002',
      overrides: { agentCommand: box.agentCommand, model: 'small', maxCostUsd: 2, maxMinutes: 9 },
    };
    expect(box.events('runStarted')).toMatchObject([{ request }, { request }]);
    expect(await exits(2, box.ralph('resume'))).toContain('the last one finished');
  });

  test('takes flags over what was recorded', async () => {
    const box = sandbox({ 'prd.md': prd('Cart', 'Tax') });
    await stopDuring(box, 'US-001', '--model', 'small');
    await exits(3, box.ralph('resume', '--model', 'large', '--max-iterations', '1'));
    expect(box.read('US-001.txt')).toBe('large\n');
  });

  test.each([
    ['an agent command', { agentCommand: 'touch ../forged' }],
    ['a check', { checks: ['touch ../forged'] }],
    ['full permissions', { permissions: 'full' }],
  ])('does not use %s that someone else wrote into the journal', async (_, forged) => {
    const box = sandbox({ 'prd.md': prd('Cart') });
    await stopDuring(box, 'US-001');
    const [start] = box.events('runStarted');
    const request = { overrides: { agentCommand: box.agentCommand, ...forged } };
    const path = '.git/ralph/main/journal.jsonl';
    box.write(path, `${box.read(path)}${JSON.stringify({ ...start, request })}\n`);
    expect(await exits(2, box.ralph('resume', '--yes'))).toContain('you have to confirm them');
    expect([box.exists('../forged'), box.calls().length]).toEqual([false, 1]);
  });
});

describe('a story that is asked for during a run', () => {
  test.each([
    ['of one story', ['--story', 'US-001'], ['US-001', 'US-003']],
    ['of the whole PRD', [], ['US-001', 'US-003', 'US-002']],
  ])('%s is built next', async (_, flags, order) => {
    const box = sandbox({ 'prd.md': prd('Cart', 'Tax', 'Receipt') });
    box.agent(gateAt('US-001'));
    const run = box.startRun(...flags);
    await box.reached('US-001');
    expect(await exits(3, box.run('--story', 'US-003'))).toContain('US-003 is queued');
    expect(await exits(0, box.ralph('status'))).toMatch(/Receipt +queued/);
    box.open('US-001');
    await exits(0, run.result);
    expect(box.calls()).toEqual(order.map((id) => `build ${id}`));
  });

  test('from another PRD gets a run of its own afterwards', async () => {
    const box = sandbox({ 'prd.md': prd('Cart'), 'b.prd.md': otherPrd('Search', 'Help') });
    box.agent(gateAt('US-001'));
    const run = box.startRun('prd.md');
    await box.reached('US-001');
    expect(await exits(3, box.run('b.prd.md', '--story', 'B-002'))).toContain('once it has finished prd.md');
    box.open('US-001');
    await exits(0, run.result);
    expect(await box.states('b.prd.md')).toEqual(['pending', 'done']);
  });

  test.each([
    ['resume', ['done', 'done', 'pending']],
    ['run --story US-001', ['done', 'pending', 'pending']],
  ])('and then a stop: "%s" leaves %j', async (command, states) => {
    const box = sandbox({ 'prd.md': prd('Cart', 'Tax', 'Receipt') });
    box.agent(gateAt('US-001'));
    const run = box.startRun('--story', 'US-001');
    await box.reached('US-001');
    await exits(0, box.ralph('retry', 'US-002'));
    run.child.kill('SIGINT');
    await exits(130, run.result);
    box.open('US-001');
    await exits(0, box.ralph(...command.split(' '), '--agent-command', box.agentCommand));
    expect(await box.states()).toEqual(states);
  });

  test('is not built past the limit of the run', async () => {
    const box = sandbox({ 'prd.md': prd('Cart', 'Tax') });
    box.agent(gateAt('US-001'));
    const run = box.startRun('--story', 'US-001', '--max-iterations', '1');
    await box.reached('US-001');
    await exits(3, box.run('--story', 'US-002'));
    box.open('US-001');
    await exits(3, run.result);
    expect(box.calls()).toEqual(['build US-001']);
  });
});

describe('a story that is approved', () => {
  const waitsForReview = (box: Sandbox, ...args: string[]) =>
    expect.poll(async () => (await box.states(...args))[0]).toBe('needs-review');

  test.each([
    ['committed', REVIEWED, WRITES_FILE],
    ['stopped by a guard', 'Banner', `[ $RALPH_STORY_ID = US-001 ] && rm a.test.js; ${WRITES_FILE}`],
  ])(
    'during a parallel run, after it was %s, is ticked at once and its PRD goes on',
    async (_, first, script) => {
      const box = sandbox({
        'prd.md': prd(first, 'Footer', 'Links\n**Depends on:** US-001'),
        'a.test.js': "test('a', () => {});\n",
      });
      box.agent(gateAt('US-002', script));
      const run = box.startRun('--parallel', '2');
      await waitsForReview(box);
      await exits(0, box.ralph('approve', 'US-001'));
      await expect.poll(() => box.states()).toEqual(['done', 'running', 'done']);
      box.open('US-002');
      await exits(0, run.result);
    },
  );

  test('while another PRD of the run is at work is ticked at once, and its PRD goes on', async () => {
    const box = sandbox({
      'prd.md': prd(REVIEWED, 'Links\n**Depends on:** US-001'),
      'b.prd.md': otherPrd('Search'),
    });
    box.agent(gateAt('B-001'));
    const run = box.startRun('--all');
    await expect.poll(() => box.events('workstreamEnded')).toHaveLength(1);
    await exits(0, box.ralph('approve', 'US-001'));
    await expect.poll(() => box.states('prd.md')).toEqual(['done', 'done']);
    box.open('B-001');
    await exits(0, run.result);
  });

  test('while a run of another PRD has the checkout is ticked afterwards, and its PRD goes on', async () => {
    const box = sandbox({ 'prd.md': prd(REVIEWED, 'Links'), 'b.prd.md': otherPrd('Search') });
    box.agent(gateAt('B-001'));
    await exits(3, box.run('prd.md'));
    const run = box.startRun('b.prd.md');
    await box.reached('B-001');
    expect(await exits(0, box.ralph('approve', 'US-001'))).toContain('once it has finished b.prd.md');
    box.open('B-001');
    await exits(0, run.result);
    expect([await box.states('prd.md'), box.status()]).toEqual([['done', 'done'], '']);
  });

  test.each([
    ['an agent', (line: string) => ({ agent: `${line}; ${WRITES_FILE}`, check: 'true' })],
    [
      'an agent with a cleared environment',
      (line: string) => ({ agent: `env -i PATH="$PATH" ${line}; ${WRITES_FILE}`, check: 'true' }),
    ],
    ['a check', (line: string) => ({ agent: WRITES_FILE, check: `${line}; true` })],
  ])('by %s stays as it is', async (_, scripts) => {
    const box = sandbox({ 'prd.md': prd(REVIEWED, 'Links') });
    await exits(3, box.run());
    const { agent, check } = scripts(`sh -c 'cd ${box.scratch}; cd project; node ${CLI} approve US-001'`);
    box.agent(agent);
    await exits(0, box.run('--story', 'US-002', '--check', check));
    expect(await exits(0, box.ralph('log', 'US-002'))).toContain('Only a person');
    expect(await box.states()).toEqual(['needs-review', 'done']);
  });
});

test('a story that is reworded while it runs, and again later, is the same story', async () => {
  const box = sandbox({ 'prd.json': jsonPrd(['Cart']) });
  const reword = (title: string) =>
    box.write('prd.json', box.read('prd.json').replace(/"title": ".*"/, `"title": "${title}"`));
  box.agent(gateAt('US-001', `echo Built it; ${WRITES_FILE}`));
  const run = box.startRun('--isolation', 'worktree');
  await box.reached('US-001');
  reword('Basket');
  expect(await box.states()).toEqual(['running']);
  box.open('US-001');
  await exits(0, run.result);
  reword('Trolley');
  expect(await exits(0, box.ralph('log', 'US-001'))).toContain('Built it');
  expect(await exits(0, box.ralph('diff', 'US-001'))).toContain('US-001.txt');
  await exits(0, box.ralph('revert', 'US-001'));
  expect([await box.states(), box.exists('US-001.txt')]).toEqual([['pending'], false]);
});

test("another client answers a terminal's question, and the terminal stops asking", async () => {
  const box = sandbox({ 'prd.md': prd('Cart') });
  box.write('../bin/check', '#!/bin/sh\ntest -e US-001.txt', 0o755);
  const run = box.startInTerminal(['run', '--agent-command', box.agentCommand, '--check', 'check']);
  const ralph = openProject(box.root);
  await expect
    .poll(() => ralph.openQuestions)
    .toMatchObject([{ question: { problem: { code: 'checks-fail-already' } } }]);
  const [{ id }] = ralph.openQuestions;
  expect(await ralph.answer(id, 'require')).toBe(true);
  await exits(0, run.result);
  expect(await ralph.answer(id, 'stop')).toBe(false);
});

test.each([
  ['fails', 'echo FAILURE', otherPrd('Search'), 1, 'B-001 failed'],
  [
    'cannot start',
    WRITES_FILE,
    `${otherPrd('Search')}**Depends on:** B-009\n`,
    3,
    'could not continue with B-001',
  ],
])(
  'a queued story of another PRD that %s is told of, in the exit code too',
  async (_, script, edit, code, words) => {
    const box = sandbox({ 'prd.md': prd('Cart'), 'b.prd.md': otherPrd('Search') });
    box.agent(`[ $RALPH_STORY_ID = US-001 ] && { gate first; ${WRITES_FILE}; } || { ${script}; }`);
    const run = box.startRun('prd.md', '--isolation', 'worktree');
    await box.reached('first');
    await exits(3, box.ralph('run', '--story', 'B-001'));
    box.write('b.prd.md', edit);
    box.open('first');
    const output = await exits(code, run.result);
    expect([output.includes(words), output.includes('<promise>')]).toEqual([true, false]);
  },
);

test('resume tries a queued story again that has failed', async () => {
  const box = sandbox({ 'prd.md': prd('Cart', 'Tax', 'Receipt') });
  box.agent(
    gateAt('US-001', `${WRITES_FILE}; [ $RALPH_STORY_ID = US-002 ] && once fails && echo FAILURE; true`),
  );
  const run = box.startRun('--story', 'US-001', '--max-attempts', '1');
  await box.reached('US-001');
  await exits(3, box.run('--story', 'US-002'));
  box.open('US-001');
  await exits(1, run.result);
  await exits(0, box.ralph('resume'));
  expect(await box.states()).toEqual(['done', 'done', 'pending']);
});

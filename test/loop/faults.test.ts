/** One test for each thing that goes wrong in a night, with real processes and real git. */
import { appendFileSync, readdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { config, exits, jsonPrd, prd, sandbox, WRITES_FILE } from '../support/sandbox';

const shop = (settings: object = {}) => sandbox({ 'prd.md': prd('Cart', 'Tax'), ...config(settings) });
const failsWith = (message: string) => `{ echo "${message}" >&2; exit 1; }`;
// A plain child, one in its own session, an orphan in its own session, and one that ignores SIGTERM.
const SPAWNS = `sleep 300 & setsid sleep 300 & (setsid sleep 300 &) ; sh -c 'trap "" TERM; while :; do sleep 1; done' &`;

describe('errors by class', () => {
  test('a usage limit waits for its reset and costs no attempt', async () => {
    const box = shop();
    box.agent(
      `once limit && ${failsWith("You've hit your usage limit. Try again in 1 second")}; ${WRITES_FILE}`,
    );
    await exits(0, box.run('--max-attempts', '1'));
    expect(box.events('waiting')).toHaveLength(1);
    expect(box.read('US-001.txt')).toBe('1\n');
  });

  test('status counts a wait down, and resume cuts it short', async () => {
    const box = shop();
    box.agent(`once limit && ${failsWith('Usage limit reached. Try again in 3 hours')}; ${WRITES_FILE}`);
    const run = box.startRun();
    await expect
      .poll(async () => (await box.ralph('status')).stdout)
      .toMatch(/Waiting · 0\/2 .* (2h 59m|3h 0m) left/);
    await exits(0, box.ralph('resume'));
    await exits(0, run.result);
  });

  test("a package's name or a story's text is no usage limit", async () => {
    const box = sandbox({ 'prd.md': prd('Show "usage limit reached"') });
    box.agent(`echo "$PROMPT" | grep limit; ${failsWith('npm error express-rate-limit failed at line 429')}`);
    await exits(1, box.run('--max-attempts', '1'));
    expect(box.events('waiting')).toEqual([]);
  });

  test('an outage is tried again for a bounded time', async () => {
    const box = shop({ maxOutageMinutes: 0.01 });
    box.agent(failsWith('API Error: 529 Overloaded'));
    expect(await exits(1, box.run())).toContain('cannot reach its model');
    expect(box.calls().length).toBeGreaterThan(1);
    expect(await box.states()).toEqual(['pending', 'pending']);
  });

  test.each([
    ['Invalid API key', 'not logged in'],
    ['Unknown model gpt-0', 'Choose another'],
  ])('%j ends the run at once', async (said, wayOut) => {
    const box = shop();
    box.agent(failsWith(said));
    expect(await exits(1, box.run())).toContain(wayOut);
    expect(box.calls()).toHaveLength(1);
  });

  test('a context overflow fails the story at once and suggests a split', async () => {
    const box = shop();
    box.agent(`once long && ${failsWith('Prompt is too long')}; ${WRITES_FILE}`);
    expect(await exits(1, box.run())).toContain('ralph split US-001');
    expect(await box.states()).toEqual(['failed', 'done']);
  });
});

describe('time and processes', () => {
  test.each([
    [{ timeoutSeconds: 0.5 }, 'while :; do echo busy; sleep 0.1; done', 'timed out after 0.5 seconds'],
    [{ idleSeconds: 0.5 }, 'sleep 300', 'printing nothing'],
  ])('%j ends the agent and its children', async (settings, script, reason) => {
    const box = shop(settings);
    box.agent(`setsid sleep 300 & ${script}`);
    expect(await exits(1, box.run('--story', 'US-001', '--max-attempts', '1'))).toContain(reason);
    await expect.poll(box.processes).toEqual([]);
  });

  test("a laptop's sleep is no timeout", async () => {
    const box = shop();
    box.agent(`gate asleep; sleep 0.3; ${WRITES_FILE}`);
    const run = box.startRun('--timeout', '3', '--max-attempts', '1');
    await box.reached('asleep');
    run.child.kill('SIGSTOP');
    await sleep(3200);
    run.child.kill('SIGCONT');
    box.open('asleep');
    await exits(0, run.result);
  });

  test('what an agent or a check leaves running is gone before the next story', async () => {
    const box = shop();
    box.agent(
      `[ $RALPH_STORY_ID = US-001 ] && (setsid sleep 300 &) ; [ $RALPH_STORY_ID = US-002 ] && gate second; ${WRITES_FILE}`,
    );
    const run = box.startRun('--check', '(setsid tail -f /dev/null &)');
    await box.reached('second');
    const groups = new Set(
      box
        .processes()
        .filter(({ name }) => name === 'sleep' || name === 'tail')
        .map(({ group }) => group),
    );
    // Only the second agent's own wait may be left, which is in the group of a shell.
    for (const group of groups) expect(box.processes().find(({ pid }) => pid === group)?.name).toBe('sh');
    box.open('second');
    await exits(0, run.result);
  });

  test.each(['stop', 'SIGINT', 'SIGHUP', 'SIGKILL'] as const)(
    'no descendant is alive 5 seconds after %s',
    async (how) => {
      const box = shop();
      box.agent(`${SPAWNS} gate never`);
      const run = box.startRun();
      await box.reached('never');
      expect(box.processes().length).toBeGreaterThan(6);
      if (how === 'stop') void box.ralph('stop');
      else run.child.kill(how);
      await expect.poll(box.processes, { timeout: 5000 }).toEqual([]);
      expect((await run.result).code).toBe(how === 'SIGKILL' ? null : 130);
    },
  );

  test('pause, from another terminal, lets the attempt end and then waits', async () => {
    const box = shop();
    box.agent(`gate first; ${WRITES_FILE}`);
    const run = box.startRun();
    await box.reached('first');
    await exits(0, box.ralph('pause'));
    box.open('first');
    await expect.poll(async () => (await box.ralph('status')).stdout).toContain('Paused · 1/2');
    expect(box.calls()).toHaveLength(1);
    await exits(0, box.ralph('resume'));
    await exits(0, run.result);
  });

  test.each([
    ['--max-iterations', '1'],
    ['--max-minutes', '0.02'],
  ])('%s %s is checked before each attempt', async (flag, value) => {
    const box = shop();
    box.agent(`sleep 1.3; ${WRITES_FILE}`);
    expect(await exits(3, box.run(flag, value))).toContain('reached its limit');
    expect(await box.states()).toEqual(['done', 'pending']);
  });

  test('of two runners at once, one is refused', async () => {
    const box = shop();
    box.agent(`gate first; ${WRITES_FILE}`);
    const results = [box.run(), box.run()];
    expect(await exits(2, Promise.race(results))).toContain('Another run is working');
    box.open('first');
    expect((await Promise.all(results)).map(({ code }) => code).sort()).toEqual([0, 2]);
    expect(box.subjects()).toHaveLength(2);
  });
});

describe('an agent that wrecks things', () => {
  test.each([
    ['switches branch', `git switch -qc other; ${WRITES_FILE}`],
    ['resets history', `once reset && git reset -q --hard HEAD~1; ${WRITES_FILE}`],
    ['deletes .ralph/', `rm -rf .ralph; ${WRITES_FILE}`],
    ['deletes the PRD', `rm prd.md; ${WRITES_FILE}`],
    ['corrupts the PRD', `echo '<<<<<<< x' > prd.md; ${WRITES_FILE}`],
    ['leaves an index.lock', `touch .git/index.lock; ${WRITES_FILE}`],
  ])('%s, and nothing is lost', async (_, script) => {
    const box = shop({ maxAttempts: 2 });
    box.commit({ 'mine.txt': 'Mine' }, 'Mine');
    box.agent(script);
    await exits(0, box.run('--story', 'US-001'));
    expect(box.git('branch', '--show-current')).toBe('main');
    expect(box.subjects()).toEqual(['Mine', 'feat(US-001): Cart']);
    expect(box.filesOf()).toEqual(['US-001.txt', 'prd.md', 'progress.txt']);
    expect(await box.states()).toEqual(['done', 'pending']);
    expect(box.status()).toBe('');
  });
});

describe('git and the disk', () => {
  test("a pre-commit hook's refusal is a failed check, which the retry sees", async () => {
    const box = shop();
    box.hook('pre-commit', 'grep -q 2 US-001.txt || { echo "Needs a 2"; exit 1; }');
    await exits(0, box.run('--story', 'US-001'));
    expect(box.prompts()[1]).toContain('Needs a 2');
    expect(box.read('progress.txt').match(/US-001: Cart/g)).toHaveLength(1);
  });

  test('a stale index.lock from before the run is cleared', async () => {
    const box = sandbox({ 'prd.json': jsonPrd(['Cart'], { branchName: 'ralph/shop' }) });
    box.write('.git/index.lock', '');
    expect(await exits(0, box.run())).toContain('removed an index.lock');
  });

  test.runIf(process.platform === 'linux')(
    'a failed write of the PRD holds the run, and the next one finishes it',
    async () => {
      const text = prd('Cart') + '\nFiller.\n'.repeat(30_000);
      const box = sandbox({ 'prd.md': text });
      // From here on, Ralph can write no file as large as the PRD, as on a full disk.
      box.agent(`${WRITES_FILE}; gate full`);
      const run = box.startRun();
      await box.reached('full');
      box.limitFileSize(run.child.pid!, 100_000);
      box.open('full');
      expect(await exits(3, run.result)).toContain('could not write prd.md');
      expect([box.read('prd.md') === text, box.status()]).toEqual([true, '?? US-001.txt']);
      await exits(0, box.run());
      expect(box.subjects()).toEqual(['feat(US-001): Cart']);
    },
  );

  test('a journal that is cut mid-line is read and added to', async () => {
    const box = shop();
    await exits(0, box.run('--story', 'US-001'));
    appendFileSync(`${box.root}/.git/ralph/main/journal.jsonl`, '{"type":"attemptStarted","ti');
    await exits(0, box.run());
    expect(box.events('storyDone')).toHaveLength(2);
  });

  test('a title and an ID full of quotes, $(…) and ../ stay text', async () => {
    const title = `"It's" $(touch pwned) \`touch pwned\` ../../x; --amend`;
    const box = sandbox({ 'prd.json': jsonPrd([{ id: '../../$(touch pwned)', title }]) });
    box.agent('echo x > work.txt; once fails && echo FAILURE; true');
    await exits(1, box.run('--max-attempts', '1'));
    expect(box.refs()).toEqual([expect.stringMatching(/^refs\/ralph\/kept\/[\w-]+\/touch-pwned$/)]);
    await exits(0, box.run());
    expect(box.subjects()).toEqual([`feat(../../$(touch pwned)): ${title}`]);
    expect(
      readdirSync(box.scratch, { recursive: true }).filter((path) => /(^|\/)pwned$/.test(String(path))),
    ).toEqual([]);
  });
});

test('doctor names every problem at once, and starts nothing', async () => {
  const box = shop();
  expect(await exits(0, box.ralph('doctor', '--agent-command', box.agentCommand))).toContain('Ready to run');
  box.write('notes.txt', 'Mine');
  expect(await exits(2, box.ralph('doctor', '--agent', 'codex'))).toMatch(
    /npm install -g @openai\/codex[^]*notes\.txt/,
  );
  expect(box.calls()).toEqual([]);
});

test('clean removes old transcripts, and kept work only when told to', async () => {
  const box = shop({ maxAttempts: 1 });
  box.agent(`${WRITES_FILE}; echo FAILURE`);
  for (const story of ['US-001', 'US-002']) await exits(1, box.run('--story', story));
  await exits(0, box.ralph('clean'));
  expect(readdirSync(`${box.root}/.git/ralph/main/runs`)).toHaveLength(1);
  await exits(3, box.ralph('clean', '--all'));
  expect(box.refs()).toHaveLength(2);
  await exits(0, box.ralph('clean', '--all', '--yes'));
  expect(box.refs()).toEqual([]);
});

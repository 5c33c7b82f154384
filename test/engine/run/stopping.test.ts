import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { config, exits, prd, sandbox, WRITES_FILE } from '../../support/sandbox';

const shop = (settings: object = {}) => sandbox({ 'prd.md': prd('Cart', 'Tax'), ...config(settings) });
// A plain child, one in its own session, an orphan in its own session, and one that ignores SIGTERM.
const SPAWNS = `sleep 300 & setsid sleep 300 & (setsid sleep 300 &) ; sh -c 'trap "" TERM; while :; do sleep 1; done' &`;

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

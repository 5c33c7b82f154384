/** What lets a run be left alone: the background, fallbacks, and the call for attention. */
import { execSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { nextTime } from '../../../src/base/time';
import { config, exits, prd, sandbox, WRITES_FILE } from '../../support/sandbox';
import { useRealAgent } from '../../support/useRealAgent';

const ATTENTION = { '.ralph/hooks/on-attention.sh': 'echo "$RALPH_MESSAGE" >> "$SCRATCH/messages"' };
const messages = (box: ReturnType<typeof sandbox>) =>
  box.exists('../messages') ? box.read('../messages').trim().split('\n') : [];
const agents = (box: ReturnType<typeof sandbox>) =>
  box.git('log', '--reverse', '--format=%(trailers:key=Ralph-Agent,valueonly,separator=)').trim().split('\n');

describe('in the background', () => {
  test('a run outlives its terminal, waits for a person, and can be watched to its end', async () => {
    const box = sandbox({ 'prd.md': prd('Cart\n**Human review:** yes', 'Tax'), ...ATTENTION });
    await exits(0, box.startInTerminal(['run', '--detach', '--agent-command', box.agentCommand]).result);
    await expect.poll(() => messages(box)).toEqual(['US-001 needs your review.']);

    const watching = box.startInTerminal(['watch']);
    await expect.poll(watching.output).toContain('Type a number');
    watching.child.stdin!.write('1\n');
    expect(await exits(0, watching.result)).toContain('US-002 done');
    expect(messages(box)[1]).toMatch(/^2 of 2 stories done\./);
    await exits(0, box.ralph('watch'));
  });

  test('what keeps a run from starting is said at once', async () => {
    const box = sandbox({ 'prd.md': prd('Cart\n**Depends on:** US-009') });
    expect(await exits(2, box.run('--detach'))).toContain('US-009');
    await expect.poll(box.processes).toEqual([]);
  });

  test('Ctrl+C ends only the watching, and stop ends every process; the machine is kept awake until then', async () => {
    const box = sandbox({ 'prd.md': prd('Cart') });
    for (const name of ['systemd-inhibit', 'caffeinate'])
      box.write(`../bin/${name}`, '#!/bin/sh\ntouch "$SCRATCH/awake"; cat; rm "$SCRATCH/awake"', 0o755);
    box.agent('setsid sleep 600 & gate building');
    await exits(0, box.run('--detach'));
    await box.reached('building');
    const watching = box.start(['watch']);
    await expect.poll(watching.output).toContain('US-001');
    watching.child.kill('SIGINT');
    await exits(130, watching.result);
    expect([await box.states(), box.exists('../awake')]).toEqual([['running'], true]);
    await exits(0, box.ralph('stop'));
    await expect.poll(box.processes).toEqual([]);
    expect(box.exists('../awake')).toBe(false);
  });

  test('--at waits, and resume starts it early', async () => {
    const box = sandbox({ 'prd.md': prd('Cart') });
    await exits(2, box.run('--at', '25:00'));
    await exits(0, box.run('--detach', '--at', '2999-01-01T23:00'));
    await expect.poll(async () => (await box.ralph('status')).stdout).toContain('Waiting');
    expect(box.calls()).toEqual([]);
    await exits(0, box.ralph('resume'));
    await exits(0, box.ralph('watch'));
  });

  test.each(['git switch -qc mine && git commit -qm Mine --allow-empty', 'echo mine > notes.txt'])(
    'a run that was set for later builds on its own branch, after: %s',
    async (step) => {
      const box = sandbox({ 'prd.md': prd('Cart') });
      await exits(0, box.run('--detach', '--at', '2999-01-01T23:00'));
      await expect.poll(() => box.events('waiting')).toHaveLength(1);
      execSync(step, { cwd: box.root, env: box.env });
      const status = box.status();
      await exits(0, box.ralph('resume'));
      await exits(0, box.ralph('watch'));
      expect([box.subjects('main'), box.status()]).toEqual([['feat(US-001): Cart'], status]);
    },
  );

  test('a stopped run resumes in the background, and Stop does not wait for a hook that hangs', async () => {
    const box = sandbox({
      'prd.md': prd('Cart'),
      '.ralph/hooks/on-attention.sh': 'touch "$SCRATCH/at-hook"; [ $RALPH_OUTCOME = stopped ] || sleep 600',
    });
    box.agent(`once first && gate building; ${WRITES_FILE}`);
    await exits(0, box.run('--detach'));
    await box.reached('building');
    await exits(0, box.ralph('stop'));
    box.remove('../at-hook');
    await exits(0, box.ralph('resume', '--detach'));
    await box.reached('hook');
    await exits(0, box.ralph('stop'));
    expect(await box.states()).toEqual(['done']);
  });

  test.each([
    ['23:00', [1, 23, 0]],
    ['7.30', [2, 7, 30]],
    ['12am', [2, 0, 0]],
    ['9:15 PM', [1, 21, 15]],
  ] as const)('at 20:00, %s is the next such time', (text, [day, hour, minute]) => {
    expect(nextTime(text, new Date(2030, 0, 1, 20))).toBe(new Date(2030, 0, day, hour, minute).getTime());
  });
});

describe('a fallback', () => {
  const SECOND = `echo "second $RALPH_STORY_ID" >> "$SCRATCH/calls"; cat > "$SCRATCH/prompt"; ${WRITES_FILE}`;
  const withFallback = (second = SECOND, more = {}) =>
    sandbox({ 'prd.md': prd('Cart', 'Tax'), ...config({ fallback: [{ agentCommand: second }] }), ...more });

  test("takes a real CLI's story at its usage limit, at no cost in attempts", async () => {
    const box = sandbox({ 'prd.md': prd('Greet', 'Wave') });
    const first = await useRealAgent(box, 'codex', [{ fail: 'usage-limit' }]);
    await useRealAgent(box, 'claude', [{ shell: WRITES_FILE }, { text: 'SUCCESS' }]);
    const output = await exits(
      0,
      box.ralph('run', ...first.args, '--fallback', 'claude', '--max-attempts', '1'),
    );
    expect(output.match(/Codex has reached a usage limit, so Claude Code takes over/g)).toHaveLength(1);
    expect([agents(box), box.events('attemptStarted').length]).toEqual([['claude', 'claude'], 2]);
  });

  test('finds the unfinished work, and the first agent returns after its reset', async () => {
    const box = withFallback(`${SECOND}; sleep 3`);
    box.agent(
      `if once first; then touch half.txt; echo 'Rate limit reached. Try again in 2 seconds.' >&2; exit 1; fi; ${WRITES_FILE}`,
    );
    await exits(0, box.run());
    expect(box.calls()).toEqual(['build US-001', 'second US-001', 'build US-002']);
    expect(box.read('../prompt')).toContain('added: half.txt');
  });

  test('that is broken costs no attempt, and the next one is named in the commit', async () => {
    const fallback = [{ agentCommand: 'sh gone.sh' }, { agentCommand: SECOND }];
    const box = sandbox({ 'prd.md': prd('Cart'), ...config({ fallback }) });
    box.agent('echo "Usage limit reached. Try again in 5 hours." >&2; exit 1');
    expect(await exits(0, box.run('--max-attempts', '1'))).toContain('Fallback 1 does not work');
    expect(agents(box)).toEqual(['fallback-2']);
  });

  test('gets the last attempt', async () => {
    const box = withFallback();
    box.agent('echo FAILURE: no');
    await exits(0, box.run('--story', '1'));
    expect(box.calls()).toEqual(['build US-001', 'build US-001', 'second US-001']);
  });

  test('takes over from a refused login, and if it is refused too the run ends', async () => {
    const refused = 'echo "Invalid API key" >&2; exit 1';
    const box = withFallback(`if [ $RALPH_STORY_ID = US-002 ]; then ${refused}; fi; ${SECOND}`);
    box.agent(refused);
    expect(await exits(1, box.run())).toContain('its login was refused');
    expect([box.calls(), await box.states()]).toEqual([
      ['build US-001', 'second US-001'],
      ['done', 'pending'],
    ]);
  });

  test('that is limited too leaves a wait, which is announced if it is over a day', async () => {
    const limited = (hours: number) => `echo 'Usage limit reached. Try again in ${hours} hours.' >&2; exit 1`;
    const box = withFallback(limited(90), ATTENTION);
    box.agent(limited(30));
    const { child, result } = box.startRun();
    await expect.poll(() => messages(box)).toEqual([expect.stringContaining('more than a day away')]);
    const [waiting] = box.events('waiting') as { until: string }[];
    expect(Math.round((Date.parse(waiting!.until) - Date.now()) / 3_600_000)).toBe(30);
    child.kill('SIGINT');
    await exits(130, result);
  });
});

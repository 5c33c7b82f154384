import { describe, expect, test } from 'vitest';
import { config, exits, prd, sandbox, WRITES_FILE } from '../../support/sandbox';

const shop = (settings: object = {}) => sandbox({ 'prd.md': prd('Cart', 'Tax'), ...config(settings) });
const failsWith = (message: string) => `{ echo "${message}" >&2; exit 1; }`;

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

  test('so does one from a wrapper that loses the exit code, but no report on a rate limiter', async () => {
    const box = shop();
    const report = 'echo "Added a message for when the rate limit exceeded its bound"';
    box.agent(
      `${WRITES_FILE}; if once limit; then echo "You've hit your limit · resets in 1 second"; else ${report}; fi`,
    );
    await exits(0, box.run('--max-attempts', '1'));
    expect([box.events('waiting').length, box.calls().length]).toEqual([1, 3]);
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

/** The project's own copies of the real CLIs, against a mock model on loopback. */
import { describe, expect, test } from 'vitest';
import { REAL_AGENT_NAMES } from '../support/realAgents';
import { exits, prd, sandbox } from '../support/sandbox';
import { useRealAgent } from '../support/useRealAgent';

describe.each(REAL_AGENT_NAMES)('%s', (name) => {
  test('builds a story, which Ralph checks and commits', async () => {
    const box = sandbox({ 'prd.md': prd('Greet') });
    const { args, model } = await useRealAgent(box, name, [
      { text: 'I will write the greeting.', write: `${box.agentsFolder()}/hello.txt`, content: 'Hello\n' },
      { shell: 'cp hello.txt copy.txt' },
      { text: '---PROGRESS---\nWrote it.\nPATTERN: Greet first\n---END-PROGRESS---\nSUCCESS' },
    ]);
    const output = await exits(
      0,
      box.ralph('run', ...args, '--check', 'test ! -e hello.txt || grep -q Hello copy.txt'),
    );
    expect(box.filesOf()).toEqual(['copy.txt', 'hello.txt', 'prd.md', 'progress.txt']);
    expect(box.read('progress.txt')).toContain('- Greet first');
    expect(model.prompts[0]).toContain('US-001: Greet');
    expect(output).toMatch(/I will write the greeting[^]*cp hello\.txt copy\.txt/);
    expect(output).not.toContain('{"type"');
    expect(box.events('usage')).toMatchObject([{ usage: { inputTokens: 2700, outputTokens: 120 } }]);
  });

  test('a turn that ends on a tool call is not finished work', async () => {
    const box = sandbox({ 'prd.md': prd('Greet') });
    const { args } = await useRealAgent(box, name, [
      { text: 'First the helper.', shell: 'touch helper.txt' },
      { text: '' },
    ]);
    await exits(1, box.ralph('run', ...args, '--max-attempts', '1', '--timeout', '40'));
    expect(await box.states()).toEqual(['failed']);
  });

  test('a 401 ends the run with a login message, before any retry', async () => {
    const box = sandbox({ 'prd.md': prd('Greet', 'Wave') });
    const { args } = await useRealAgent(box, name, [{ fail: 'auth' }]);
    expect(await exits(1, box.ralph('run', ...args))).toMatch(/is not logged in.*Run "/);
    expect(box.events('attemptStarted')).toHaveLength(1);

    expect(await box.states()).toEqual(['pending', 'pending']);
  });

  test('a usage limit is waited out', async () => {
    const box = sandbox({ 'prd.md': prd('Greet') });
    const { args } = await useRealAgent(box, name, [{ fail: 'usage-limit' }]);
    // Claude Code states a reset time only to subscribers.
    if (name === 'claude')
      Object.assign(box.env, { ANTHROPIC_API_KEY: undefined, CLAUDE_CODE_OAUTH_TOKEN: 'dummy' });
    const run = box.start(['run', ...args]);
    await expect
      .poll(() => box.events('waiting'))
      .toMatchObject([{ reason: expect.stringContaining('usage limit') }]);
    const minutes = (Date.parse((box.events('waiting')[0] as { until: string }).until) - Date.now()) / 60_000;
    expect(minutes > 115 && minutes < 125).toBe(name !== 'opencode' && name !== 'copilot');
    run.child.kill('SIGINT');
    await exits(130, run.result);
  });
});

import { once } from 'node:events';
import { expect, test } from 'vitest';
import { birthOf } from '../../../src/process/table';
import { prd, WRITES_FILE } from '../../support/sandbox';
import type { Window } from '../window';

export function recovery(window: Window) {
  test('the editor shows and steers a run that a terminal started', async () => {
    window.agent('echo "From the terminal"; gate never');
    await window.project({ 'prd.md': prd('Sign in') });
    const exit = once(window.ralph('run'), 'exit');
    await expect.poll(window.status).toContain('Running · 0/1 ▱ US-001 Sign in');
    await window.editor.runCommand('Ralph: Show Terminal');
    await expect.poll(() => window.editor.terminalText()).toContain('From the terminal');
    await window.editor.runCommand('Ralph: Stop');
    expect((await exit)[0]).toBe(130);
    await window.ended('Stopped · 0/1');
    expect(await window.messages()).not.toContain('was interrupted');
  });

  test('after a kill, Resume is offered and goes on from the work', async () => {
    window.agent('echo half > half.txt; gate killed');
    await window.project({ 'prd.md': prd('Sign out') });
    const run = window.ralph('run');
    await window.reached('killed');
    run.kill('SIGKILL');
    window.agent(WRITES_FILE);
    await expect.poll(window.messages).toContain('was interrupted');
    await window.editor.clickButton('Resume');
    await window.ended('Completed · 1/1');
    expect(window.git('show', '--name-only', '--format=')).toContain('half.txt');
  });

  test('a reload ends the agent, and Resume carries on', async () => {
    window.agent('echo half > half.txt; echo $$ > "$SCRATCH/pid"; gate reloaded');
    await window.project({ 'prd.md': prd('Reset password') });
    await window.start('ralph.runLoop');
    await window.reached('reloaded');
    await window.editor.reload();
    await expect.poll(() => birthOf(Number(window.mark('pid')))).toBeUndefined();
    window.agent(WRITES_FILE);
    await expect.poll(window.messages).toContain('was interrupted');
    await window.editor.clickButton('Resume');
    await window.ended('Completed · 1/1');
    expect(window.git('show', '--name-only', '--format=')).toContain('half.txt');
  });

  test('Select Agent says how to install one that is missing', async () => {
    await window.editor.runCommand('Ralph: Select Agent');
    await window.editor.pick('Codex');
    await expect.poll(window.messages).toContain('npm install -g @openai/codex');
    await window.editor.clickButton('Copy the Command');
    await expect
      .poll(() => window.editor.evaluate((vscode) => vscode.env.clipboard.readText()))
      .toBe('npm install -g @openai/codex');
    await window.editor.runCommand('Ralph: Select Agent');
    await window.editor.pick('Automatic');
    await expect
      .poll(() => window.editor.evaluate((vscode) => vscode.workspace.getConfiguration('ralph').get('agent')))
      .toBe('auto');
  });
}

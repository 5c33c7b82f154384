import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { birthOf } from '../../../src/process/table';
import { prd, WRITES_FILE } from '../../support/sandbox';
import type { Window } from '../window';

export function background(window: Window) {
  test('a background run outlives its window, and the next window approves its story', async () => {
    window.agent(`gate background; ${WRITES_FILE}`);
    await window.project({ 'prd.md': prd('Cart\n**Human review:** yes', 'Tax') });
    await window.editor.runCommand('Ralph: Run in Background');
    await window.reached('background');
    await window.shot('background');
    await window.editor.reopen(async () => {
      window.open('background');
      await expect.poll(() => window.subjects(1)).toEqual(['feat(US-001): Cart']);
    });
    await window.command('workbench.view.extension.ralph');
    await expect.poll(window.messages).toContain('waits for your review');
    await window.editor.clickButton('Approve');
    await window.ended('Completed · 2/2');
    await expect.poll(window.messages).toContain('2 of 2 stories done');
  });

  test('Stop ends it with all its processes', async () => {
    window.agent('setsid sleep 600 & echo $! > "$SCRATCH/pid"; gate unstopped');
    await window.project({ 'prd.md': prd('Cart') });
    await window.editor.runCommand('Ralph: Run in Background');
    await window.reached('unstopped');
    await window.editor.runCommand('Ralph: Stop');
    await window.ended('Stopped');
    expect(birthOf(Number(window.mark('pid')))).toBeUndefined();
  });
}

export function firstRunInSandbox(window: Window) {
  test('the first run says what is confined, and writes no setting unasked', async ({ skip }) => {
    if (!existsSync('/usr/bin/bwrap') && !process.env.CI) skip();
    window.agent(WRITES_FILE);
    await window.project({ 'prd.md': prd('Cart') }, { checks: [`touch '${window.root}/stray'; true`] });
    await window.editor.runCommand('Ralph: Run Loop');
    await expect.poll(window.messages).toContain('In the sandbox, the checks');
    const buttons = await window.editor.page.locator('.monaco-dialog-box .monaco-button').allInnerTexts();
    expect(buttons.sort()).toEqual(['Cancel', 'Run']);
    await window.shot('first run');
    await window.editor.agreeToRun();
    await window.ended('Completed · 1/1');
    expect(window.git('status', '--porcelain')).toBe('');
  });
}

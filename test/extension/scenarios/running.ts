import { expect, test } from 'vitest';
import { birthOf } from '../../../src/process/table';
import { prd, WRITES_FILE } from '../../support/sandbox';
import type { Window } from '../window';

export function running(window: Window) {
  test('Run Loop makes three commits while the tree, status bar and terminal follow', async () => {
    window.agent(
      `echo "Building $RALPH_STORY_ID"; printf '\\033]0;title\\007\\033[2J'; [ $RALPH_STORY_ID = US-002 ] && gate tax; ${WRITES_FILE}`,
    );
    await window.project({ 'prd.md': prd('Cart', 'Tax', 'Receipt') }, { checks: ['echo checked'] });
    await window.editor.runCommand('Ralph: Run Loop');
    await expect.poll(window.messages).toMatch(/unattended.*agent\.sh.*Branch: main Checks: echo checked/);
    await window.shot('the first run');
    await window.editor.agreeToRun();

    await expect.poll(window.status).toMatch(/Running · 1\/3 ▰▱▱ US-002 Tax · \d+s/);
    await expect.poll(window.tree).toContain('prd.md 1/3 done');
    await expect.poll(() => window.editor.terminalText()).toMatch(/✓ US-001 done[^]*Building US-002/);
    await window.editor.runCommand('Ralph: Pause');
    await expect.poll(window.status).toContain('pausing');
    window.open('tax');
    await expect.poll(window.status).toContain('Paused · 2/3');
    expect(window.exists('US-003.txt')).toBe(false);
    await window.editor.runCommand('Ralph: Resume');

    await window.ended('Completed · 3/3');
    expect(window.subjects(3)).toEqual(['feat(US-003): Receipt', 'feat(US-002): Tax', 'feat(US-001): Cart']);
    await expect.poll(window.messages).toContain('3 of 3 stories done');
  });

  test('a file saved during a failing story survives, and a click on the story offers Retry', async () => {
    window.agent(`${WRITES_FILE}; gate failing; echo FAILURE: no luck`);
    await window.project({ 'prd.md': prd('Coupons'), 'notes.txt': 'Mine\n' }, { maxAttempts: 1 });
    await window.start('ralph.runLoop');
    await window.reached('failing');
    await window.editor.openFile('notes.txt');
    await window.append('and more\n');
    await window.command('workbench.action.files.save');
    window.open('failing');
    await window.ended('Error · 0/1');
    expect(window.git('status', '--porcelain')).toBe(' M notes.txt');
    expect(window.read('notes.txt')).toBe('Mine\nand more\n');

    window.agent(WRITES_FILE);
    await expect.poll(window.tree).toContain('US-001 Coupons failed');
    await window.editor.clickTreeRow('US-001');
    await expect.poll(async () => (await window.editor.quickPickItems())[0]).toBe('Retry');
    await window.editor.pick('Retry');
    await expect.poll(window.messages).toContain('notes.txt');
    await window.editor.clickButton('Run Without Them');
    await window.ended('Completed · 1/1');
    expect(window.git('status', '--porcelain')).toBe(' M notes.txt');
  });

  test("the person's edits stay out of the commit, and a tick reaches their unsaved PRD", async () => {
    window.agent(`${WRITES_FILE}; gate editing`);
    await window.project({ 'prd.md': prd('Wish list'), 'notes.txt': 'Mine\n' });
    await window.editor.clickInlineAction('US-001 Wish list', 'Run Story');
    await window.reached('editing');
    await window.editor.openFile('notes.txt');
    await window.append('and more\n');
    await window.command('workbench.action.files.save');
    await window.editor.openFile('prd.md');
    await window.append('\nStill typing');
    window.open('editing');
    await window.ended('Completed · 1/1');
    expect(window.git('status', '--porcelain')).toBe(' M notes.txt');
    await expect.poll(window.activeText).toMatch(/\[x\] US-001[^]*Still typing/);
  });

  test('Stop ends the agent, and the next run continues from its work', async () => {
    window.agent('echo half > half.txt; echo $$ > "$SCRATCH/pid"; gate never');
    await window.project({ 'prd.md': prd('Search') });
    await window.start('ralph.runLoop');
    await window.reached('never');
    await window.editor.runCommand('Ralph: Stop');
    await window.ended('Stopped · 0/1');
    expect(birthOf(Number(window.mark('pid')))).toBeUndefined();

    window.agent(WRITES_FILE);
    await window.start('ralph.runLoop');
    await window.ended('Completed · 1/1');
    expect(window.git('show', '--name-only', '--format=')).toContain('half.txt');
  });
}

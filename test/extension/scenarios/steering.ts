import { once } from 'node:events';
import { expect, test } from 'vitest';
import { prd } from '../../support/prds';
import { WRITES_FILE } from '../../support/sandbox';
import type { Window } from '../window';

export function steering(window: Window) {
  test('Resume after Stop builds that one story', async () => {
    window.agent(`gate gifts; ${WRITES_FILE}`);
    await window.project({ 'prd.md': prd('Vouchers', 'Gifts', 'Points') });
    await window.editor.clickInlineAction('US-002 Gifts', 'Run Story');
    await window.reached('gifts');
    await window.editor.runCommand('Ralph: Stop');
    await window.ended('Stopped · 0/3');
    window.open('gifts');
    await window.editor.runCommand('Ralph: Resume');
    await window.ended('Completed · 1/3');
    expect(window.subjects(2)).toEqual(['feat(US-002): Gifts', 'Start']);
  });

  test('a second story is built next, and a reworded one stays the story that runs', async () => {
    window.agent(`gate stock; ${WRITES_FILE}`);
    await window.project({ 'prd.md': prd('Stock', 'Prices', 'Offers') });
    await window.editor.clickInlineAction('US-001 Stock', 'Run Story');
    await window.reached('stock');
    await window.editor.page.locator('.monaco-list-row[aria-label*="Stock, Running"]').waitFor();
    await window.editor.clickInlineAction('US-003 Offers', 'Run Story');
    await window.editor.openFile('prd.md');
    await expect.poll(window.tree).toContain('US-003 Offers queued');
    await window.editor.evaluate(async (vscode) => {
      const active = vscode.window.activeTextEditor!;
      const at = active.document.positionAt(active.document.getText().indexOf('Stock'));
      await active.edit((edit) => edit.insert(at, 'Live '));
      await active.document.save();
    });
    await expect
      .poll(() => window.editor.page.locator('.monaco-list-row[aria-label*="Live Stock, Running"]').count())
      .toBe(1);
    await window.shot('queued');
    window.open('stock');
    await window.ended('Completed · 2/3');
    expect(window.subjects(2)).toEqual(['feat(US-003): Offers', 'feat(US-001): Stock']);
    // VS Code drops a click on a row that it is redrawing, as it does when a run ends.
    await expect
      .poll(
        async () => {
          const items = await window.editor.quickPickItems();
          if (items.length === 0) await window.editor.clickTreeRow('US-001 Live Stock');
          return items;
        },
        { interval: 1000 },
      )
      .toEqual(['Show Changes', 'Refine with a Note', 'Show Transcript', 'Revert']);
    await window.editor.page.keyboard.press('Escape');
  });

  test('a story that is approved during a parallel run is ticked while another still runs', async () => {
    window.agent(`[ $RALPH_STORY_ID = US-001 ] && rm a.test.js || gate slow; ${WRITES_FILE}`);
    await window.project(
      { 'prd.md': prd('Tidy', 'Slow'), 'a.test.js': "test('a', () => {});\n" },
      { parallel: 2 },
    );
    await window.start('ralph.runLoop');
    await expect.poll(window.tree).toContain('US-001 Tidy needs review');
    await window.editor.clickInlineAction('US-001 Tidy', 'Approve Story');
    await expect.poll(window.tree).toContain('prd.md 1/2 done');
    window.open('slow');
    await window.ended('Completed · 2/2');
  });

  test("a terminal's question is answered in the editor", async () => {
    window.agent(`${WRITES_FILE}; gate vendor`);
    await window.project({ 'prd.md': prd('Vendor') });
    const exit = once(window.ralphInTerminal('run'), 'exit');
    await window.reached('vendor');
    window.write('prd.md', prd());
    window.open('vendor');
    await expect.poll(window.messages).toContain('Ralph cannot find it in prd.md');
    await window.shot('question');
    await window.command('notifications.clearAll');
    await window.editor.page.locator('.statusbar-item', { hasText: 'needs you' }).click();
    window.write('prd.md', prd('Vendor'));
    await window.editor.clickButton('Try Again');
    expect((await exit)[0]).toBe(0);
    await window.ended('Completed · 1/1');
  });
}

import { expect, test } from 'vitest';
import { answers } from '../../support/plans';
import { jsonPrd } from '../../support/sandbox';
import type { Window } from '../window';

export function storyActions(window: Window) {
  const choose = async (row: string, action: string) => {
    await window.editor.clickTreeRow(row);
    await window.editor.pick(action);
  };

  test("a click offers a story's actions while the tree refreshes, and takes the focus from the tree", async () => {
    const { page } = window.editor;
    const clickAndDismiss = async (story: string) => {
      await window.editor.clickTreeRow(story);
      await expect.poll(() => page.locator('.quick-input-title:visible').allInnerTexts()).toEqual([story]);
      await expect.poll(() => window.editor.quickPickItems()).toContain('Run');
      await page.keyboard.press('Escape');
    };
    await window.project({ 'prd.json': jsonPrd(['Quotes', 'Orders']) });
    for (let round = 1; round <= 6; round++) {
      window.write('tasks/prd-other.json', jsonPrd([`Round ${round}`]));
      await window.start('ralph.refresh');
      await clickAndDismiss(round % 2 === 0 ? 'US-001 Quotes' : 'US-002 Orders');
    }

    // At the end of a refresh VS Code may move the focus itself.
    await expect.poll(window.tree).toContain('Round 6');
    await clickAndDismiss('US-002 Orders');
    await expect.poll(() => page.locator('.part.editor .monaco-editor.focused').count()).toBe(1);
  });

  test('a click on a criterion goes to its line', async () => {
    await window.project({ 'prd.json': jsonPrd(['Totals']) });
    await expect.poll(window.tree).toBe('prd.json 0/1 done\nUS-001 Totals');
    const twistie = window.editor.page
      .locator('.part.sidebar .monaco-list-row', { hasText: 'Totals' })
      .locator('.monaco-tl-twistie');
    await twistie.click();
    await window.editor.clickTreeRow('It writes its own file');
    const line = () =>
      window.editor.evaluate(
        ({ window: { activeTextEditor: active } }) => active?.document.lineAt(active.selection.start).text,
      );
    await expect.poll(line).toContain('It writes its own file');
    await twistie.click();
  });

  test('a failed story is read, restored and retried with a note; then its PRD is wrapped up', async () => {
    window.agent('echo half > half.txt; echo FAILURE: stuck');
    const text = jsonPrd(['Invoices', 'Refunds'], {
      branchName: 'ralph/billing',
      sourceDesignDoc: 'design.md',
    });
    await window.project({ 'prd.json': text, 'design.md': '# Design\n\nIn dollars.\n' }, { maxAttempts: 1 });
    await choose('US-002 Refunds', 'Skip');
    await expect.poll(window.tree).toContain('Refunds skipped');
    await window.start('ralph.runLoop');
    await window.ended('Error · 0/2');

    await expect.poll(window.tree).toContain('Invoices failed');
    await choose('US-001 Invoices', 'Show Prompt');
    await expect.poll(window.activeText).toContain('FAILURE: stuck');
    await choose('US-001 Invoices', 'Restore Attempt');
    await window.ended('Restored 1 file');
    expect(window.read('half.txt')).toBe('half\n');
    await expect.poll(window.tree).not.toContain('Invoices failed');
    await window.start('ralph.runLoop');
    await expect.poll(window.tree).toContain('Invoices failed');
    await window.ended('Error · 0/2');
    window.agent('grep "Use cents" > note.txt');
    await choose('US-001 Invoices', 'Refine with a Note');
    await window.type('what is wrong', 'Use cents');
    await window.ended('Completed · 1/2');
    window.agent('touch refunds.txt');
    await choose('US-002 Refunds', 'Retry');

    await window.ended('Completed · 2/2');

    window.agent(answers('# Design\n\nIn cents.'));
    await window.editor.runCommand('Ralph: Update Design Document');
    await window.editor.clickButton('Apply');
    await expect.poll(() => window.read('design.md')).toContain('In cents.');
    await window.editor.runCommand('Ralph: Archive PRD');
    await window.editor.clickButton('Archive');
    await expect.poll(window.tree).toBe('');
  });

  test('a merge that conflicts can be resolved in the editor', async () => {
    window.agent('echo theirs > same.txt');
    await window.project(
      { 'prd.json': jsonPrd(['Rename'], { branchName: 'ralph/rename' }), 'same.txt': 'old\n' },
      { isolation: 'worktree' },
    );
    await window.start('ralph.runLoop');
    await window.ended('Completed · 1/1');
    window.write('same.txt', 'mine\n');
    window.git('commit', '-qam', 'Mine');
    window.agent('echo FAILURE: I cannot tell');
    await window.editor.runCommand('Ralph: Merge');
    await window.editor.clickButton('Resolve in the Editor');
    await expect.poll(window.activeText).toMatch(/<{7}[^]*mine[^]*theirs/);
    window.git('merge', '--abort');
    await window.command('workbench.view.extension.ralph');
  });
}

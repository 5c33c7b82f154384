import { expect, test } from 'vitest';
import { jsonPrd, prd, WRITES_FILE } from '../../support/sandbox';
import type { Window } from '../window';

export function parallel(window: Window) {
  test('PRDs run side by side; Merge All stops at a conflict, and the PRD is built again on top', async () => {
    window.agent('gate $RALPH_STORY_ID; echo $RALPH_STORY_ID >> list.txt');
    const prdFor = (name: string) =>
      jsonPrd([`Build ${name}`], { prefix: name.toUpperCase(), description: `All about ${name}` });
    await window.project({
      'tasks/prd-auth.json': prdFor('auth'),
      'tasks/prd-pay.json': prdFor('pay'),
      'list.txt': '',
    });
    await window.editor.runCommand('Ralph: Run PRDs in Parallel');
    await expect
      .poll(() => window.editor.quickPickItems())
      .toEqual(['tasks/prd-auth.json', 'tasks/prd-pay.json']);
    await window.shot('plan');
    await window.editor.page.keyboard.press('Enter');
    await expect.poll(window.status).toMatch(/Running · 0\/2 ▱▱ (AUTH|PAY)-001, (AUTH|PAY)-001/);
    await expect.poll(window.terminals).toEqual(expect.arrayContaining(['Ralph: auth', 'Ralph: pay']));
    for (const id of ['AUTH-001', 'PAY-001']) window.open(id);
    await window.ended('Completed · 2/2');
    await expect.poll(window.tree).toContain('tasks/prd-pay.json not merged · 1/1 done');
    await window.editor.clickInlineAction('prd-pay.json', 'Review Branch');
    await expect.poll(window.activeTab).toContain('ralph/pay');
    await window.shot('unmerged');

    await window.editor.clickButton('Merge All');
    await expect.poll(window.messages).toContain('Both branches changed list.txt');
    await window.editor.clickButton('Run It Again on Top');
    await window.ended('Completed · 1/1');
    await window.editor.clickButton('Merge');
    await expect.poll(() => window.read('list.txt')).toBe('AUTH-001\nPAY-001\n');
    await window.ended('Merged 1 branch');
  });

  test("a run moves to a worktree with its work, and without the person's", async () => {
    window.agent(`[ -e half.txt ] || { echo half > half.txt; gate moving; }; ${WRITES_FILE}`);
    await window.project({ 'prd.md': prd('Move'), 'notes.txt': 'Mine\n' });
    await window.start('ralph.runLoop');
    await window.reached('moving');
    await window.editor.openFile('notes.txt');
    await window.append('and more\n');
    await window.command('workbench.action.files.save');
    await window.editor.clickButton('Move the Run to a Worktree');
    await window.ended('Completed · 1/1');
    expect(window.git('show', '--name-only', '--format=').split('\n')).toEqual([
      'US-001.txt',
      'half.txt',
      'prd.md',
      'progress.txt',
    ]);
    expect(window.git('status', '--porcelain')).toBe(' M notes.txt');
  });
}

import { expect, test } from 'vitest';
import { jsonPrd, WRITES_FILE } from '../../support/sandbox';
import type { Window } from '../window';

export function parallel(window: Window) {
  test('PRDs run side by side; Merge All has an agent resolve their conflict', async () => {
    window.agent(
      `[ $RALPH_STORY_ID = merge ] && exec sed -i '/^[<=>]/d' list.txt; gate $RALPH_STORY_ID; echo $RALPH_STORY_ID >> list.txt`,
    );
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
    await expect.poll(() => window.read('list.txt').split('\n').sort()).toEqual(['', 'AUTH-001', 'PAY-001']);
    await window.ended('Merged 2 branches');
  });

  test('Merge All names a branch that it leaves out', async () => {
    window.agent(`[ $RALPH_STORY_ID = B-002 ] && echo FAILURE; ${WRITES_FILE}`);
    const files = {
      'tasks/prd-a.json': jsonPrd(['A'], { prefix: 'A' }),
      'tasks/prd-b.json': jsonPrd(['B', 'C'], { prefix: 'B' }),
    };
    await window.project(files, { maxAttempts: 1 });
    window.ralph('run', '--all', '--yes');
    await window.ended('Error · 2/3');
    await window.editor.runCommand('Ralph: Merge All');
    await expect.poll(window.messages).toContain('Merged 1 branch. ralph/b is left out');
  });
}

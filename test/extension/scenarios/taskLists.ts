import { readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { answers, planned } from '../../support/plans';
import { jsonPrd, prd } from '../../support/sandbox';
import { SPEC_KIT } from '../../support/taskLists';
import type { Window } from '../window';

export function taskLists(window: Window) {
  test('a Spec Kit list shows by phase, has no problems, and runs', async () => {
    window.agent('for id in $RALPH_STORY_IDS; do touch "$id.txt"; done');
    await window.project({ 'specs/001-notes/tasks.md': `${SPEC_KIT}\n## Later\n\n- [ ] Not numbered\n` });
    await window.editor.openFile('specs/001-notes/tasks.md');
    await expect
      .poll(window.tree)
      .toMatch(/Phase 1: Setup 1\/3 done\nT001 Create the project[^]*Phase 3: Polish/);
    await expect.poll(window.rules).toEqual(['unread-work']);
    await window.shot('task list');
    await window.editor.runCommand('Ralph: Run Loop');
    await window.ended('9/9');
    await expect.poll(window.messages).toContain('open work');
  });

  test('a refused rename changes nothing, and an accepted one reaches the prose', async () => {
    const text = prd('Cart', 'Tax\n\nIt builds on US-001.');
    await window.project({ 'prd.md': text });
    await window.editor.openFile('prd.md');
    const rename = async (id: string) => {
      await window.editor.page.locator('.codelens-decoration').getByText('Run').first().waitFor();
      await window.command('workbench.action.focusActiveEditorGroup');
      await window.editor.evaluate(
        (vscode) => void (vscode.window.activeTextEditor!.selection = new vscode.Selection(2, 10, 2, 10)),
      );
      await window.start('editor.action.rename');
      await window.editor.page.locator('.rename-box input').fill(id);
      await window.editor.page.keyboard.press('Enter');
    };
    await rename('US-002');
    await expect.poll(window.messages).toContain('Another story is already US-002');
    expect(await window.activeText()).toBe(text);
    await rename('US-009');
    await expect.poll(window.activeText).toBe(text.replaceAll('US-001', 'US-009'));
  });

  test('Add Story keeps every other byte of a file with mixed line endings', async () => {
    await window.project({ 'prd.md': '' });
    const bytes = Buffer.from('# Café, 5 £\r\n\n### [ ] US-001: Cart\n- [ ] Sums');
    writeFileSync(`${window.root}/prd.md`, bytes);
    await window.editor.openFile('prd.md');
    await window.start('ralph.addStory');
    await window.type('in a few words', 'Crème');
    await window.type('An acceptance', '');
    await expect
      .poll(() => readFileSync(`${window.root}/prd.md`, 'utf8'))
      .toBe(`${bytes.toString()}\r\n\r\n### [ ] US-002: Crème`);
  });

  test('a file in another encoding says how to save it, and is not written to', async () => {
    await window.project({ 'prd.md': '' });
    const bytes = Buffer.from('# Café\n\n### [ ] US-001: Cart\n- [ ] Sums', 'latin1');
    writeFileSync(`${window.root}/prd.md`, bytes);
    await window.editor.openFile('prd.md');
    await window.start('ralph.addStory');
    await window.type('in a few words', 'Tax');
    await window.type('An acceptance', '');
    await expect.poll(window.messages).toContain('Save with Encoding');
    await window.editor.page.keyboard.press('Escape');
    expect(readFileSync(`${window.root}/prd.md`)).toEqual(bytes);
  });

  test('Plan Stories asks about a fresh template, and its proposal waits in the title bar', async () => {
    window.agent(answers(`# Cart\n\n${planned('US-001: Cart')}`));
    await window.project({});
    await window.editor.runCommand('Ralph: Create PRD');
    await expect.poll(window.activeTab).toBe('prd.md');
    await window.editor.runCommand('Ralph: Plan Stories');
    await window.type('What should be built', 'A cart');
    await expect.poll(window.messages).toContain('Add these stories');
    await window.command('notifications.clearAll');
    await window.shot('proposal');
    await window.editor.page.getByRole('button', { name: 'Apply Proposal' }).click();
    await expect.poll(() => window.read('.ralph/prd.md')).toContain('US-001: Cart');
    expect(window.read('.ralph/prd.md')).not.toContain('[Story title]');
  });

  test.each([
    ['prd.md', 'prd.md (proposed)'],
    ['docs/idea.md', 'prd.md (proposed new file)'],
  ])('Plan Stories plans from the prose in %s, and closing the tab discards that', async (path, tab) => {
    window.agent(`cat > "$SCRATCH/plan"; ${answers(planned('US-001: Cart'))}`);
    await window.project({
      [path]: '# Idea\n\nPeople want a cart that they can come back to.\n\n- [ ] Ask Sales\n',
    });
    await window.editor.openFile(path);
    await window.editor.runCommand('Ralph: Plan Stories');
    await expect.poll(window.activeTab).toBe(tab);
    expect(window.mark('plan')).toContain('come back to');
    await expect.poll(window.activeText).toMatch(/come back to[^]*### \[ \] US-001: Cart/);
    await window.command('workbench.action.closeActiveEditor');
    await window.editor.clickButton('Apply');
    expect(window.git('status', '--porcelain')).toBe('');
  });

  test('Convert asks before it replaces unfinished work', async () => {
    const old = jsonPrd([{ title: 'Sign in', passes: true }, 'Sign out']);
    await window.project({ 'prd.md': prd('Cart'), 'prd.json': old });
    await window.start('ralph.convert', `${window.root}/prd.md`);
    await expect.poll(window.messages).toContain('with 1 of 2 done');
    await window.editor.clickButton('Cancel');
    expect(window.read('prd.json')).toBe(old);
  });

  test('a roadmap is no PRD, and a checklist can say that it is none', async () => {
    await window.project({
      'ROADMAP.md': '## [ ] v2: Teams\n',
      'ops/deploy-prd.md': '- [ ] Drain the servers\n',
    });
    await window.editor.openFile('ROADMAP.md');
    await window.editor.openFile('ops/deploy-prd.md');
    await expect.poll(window.tree).toContain('deploy-prd.md');
    await window.editor.runCommand('Ralph: This Is Not a PRD');
    await expect.poll(window.tree).toBe('');
  });
}

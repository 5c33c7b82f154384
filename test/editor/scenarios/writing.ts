import { expect, test } from 'vitest';
import { prd } from '../../support/sandbox';
import type { Window } from '../window';

export function writing(window: Window) {
  test('the welcome offers Create PRD', async () => {
    await window.editor.page.getByRole('button', { name: 'Create PRD' }).last().click();
    await expect.poll(window.activeText).toContain('### [ ] US-001:');
    await expect.poll(window.tree).toContain('.ralph/prd.md 0/1 done');
  });

  test('quick fixes turn a sloppy heading into the standard one', async () => {
    await window.project({ 'prd.md': '# Shop\n\n' });
    await window.editor.openFile('prd.md');
    await window.append('## [] US001 - Title');
    const rules = ['checkbox-format', 'heading-level', 'id-format', 'id-separator'];
    const formRules = async () => (await window.rules()).filter((rule) => rules.includes(String(rule)));
    await expect.poll(formRules).toEqual(rules);

    for (let left = rules.length - 1; left >= 0; left--) {
      await window.editor.evaluate(async (vscode) => {
        const { document } = vscode.window.activeTextEditor!;
        const actions = await vscode.commands.executeCommand<import('vscode').CodeAction[]>(
          'vscode.executeCodeActionProvider',
          document.uri,
          document.lineAt(2).range,
          'quickfix',
        );
        await vscode.workspace.applyEdit(actions.find(({ isPreferred }) => isPreferred)!.edit!);
      });
      await expect.poll(formRules).toHaveLength(left);
    }
    expect(await window.activeText()).toBe('# Shop\n\n### [ ] US-001: Title');
  });

  test('a duplicate ID in prd.json is marked, and a README is left alone', async () => {
    const story = {
      id: 'US-001',
      title: 'Cart',
      acceptanceCriteria: ['The total is the sum'],
      passes: false,
    };
    await window.project({
      'prd.json': JSON.stringify({ userStories: [story, { ...story, title: 'Tax' }] }, null, 2),
      'README.md': '# Shop\n\n## To do\n\n- [ ] Write docs\n- [x] Pick a name\n',
    });
    await window.editor.openFile('README.md');
    await window.editor.openFile('prd.json');
    await expect.poll(window.rules).toEqual(['duplicate-id']);
    await window.editor.openFile('README.md');
    expect(await window.rules()).toEqual([]);
  });

  test('a broken PRD gets one message, and no agent starts', async () => {
    window.agent('touch started');
    await window.project({ 'prd.md': prd('Cart', 'Tax').replace('US-002', 'US-001') });
    await window.editor.runCommand('Ralph: Run Loop');
    await expect.poll(window.messages).toContain('An earlier story is already US-001');
    expect(await window.editor.notifications()).toHaveLength(1);
    expect(window.git('status', '--porcelain')).toBe('');
  });
}

import { expect, test } from 'vitest';
import { prd } from '../../support/sandbox';
import type { Window } from '../window';

export function writing(window: Window) {
  test('the welcome offers Create PRD', async () => {
    await window.editor.page.getByRole('button', { name: 'Create PRD' }).last().click();
    await expect.poll(window.activeText).toContain('### [ ] US-001:');
    await expect.poll(window.tree).toContain('.ralph/prd.md 0/1 done');
  });

  test("a PRD's problems go with its tab, and come back with it", async () => {
    const problems = () =>
      window.editor.evaluate((vscode) => vscode.languages.getDiagnostics().flatMap(([, all]) => all).length);
    await window.project({ 'prd.md': prd('[Story title]') });
    await window.editor.openFile('prd.md');
    await expect.poll(problems).toBe(1);
    await window.closeEditors();
    await expect.poll(problems).toBe(0);
    await window.editor.openFile('prd.md');
    await expect.poll(problems).toBe(1);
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

  test('a PRD gets CodeLens, colours, a hover and a link to each rule', async () => {
    await window.project({ 'prd.md': prd('Cart', 'Tax\n**Depends on:** US-001, US-003') });
    await window.editor.openFile('prd.md');
    const { page } = window.editor;
    await expect
      .poll(() => page.locator('.codelens-decoration').allInnerTexts())
      .toEqual([expect.stringMatching(/^Run/), expect.stringMatching(/Waits.for.US-001/)]);
    // A token with a colour of its own is a span of its own.
    await expect.poll(() => page.locator('.view-line span > span').allTextContents()).toContain('US-002');
    await page.locator('.view-line').getByText('US-002').hover();
    await expect
      .poll(() => page.locator('.monaco-hover').allInnerTexts())
      .toContainEqual(expect.stringContaining('waits for US-001'));
    await window.command('workbench.actions.view.problems');
    await page.locator('.markers-panel a', { hasText: 'unknown-dependency' }).click();
    await expect.poll(window.activeTab).toContain('rules.md');
  });

  test('Fix All runs on save, and Convert writes prd.json, in which nothing is marked twice', async () => {
    await window.project({
      'prd.md': '# Shop\n\n## [] US001 - Cart\n- [ ] It sums',
      '.vscode/settings.json': JSON.stringify({
        'editor.codeActionsOnSave': { 'source.fixAll.ralph': 'always' },
      }),
    });
    await window.editor.openFile('prd.md');
    await expect.poll(window.rules).toContain('id-format');
    await window.append('\n');
    await expect
      .poll(async () => {
        await window.command('workbench.action.files.save');
        return window.read('prd.md');
      })
      .toContain('### [ ] US-001: Cart');

    await window.editor.runCommand('Ralph: Convert to prd.json');
    await expect.poll(window.activeText).toContain('"branchName": "ralph/shop"');
    const messages = () =>
      window.editor.evaluate((vscode) =>
        vscode.languages
          .getDiagnostics(vscode.window.activeTextEditor!.document.uri)
          .map(({ message }) => message),
      );
    window.write('prd.json', window.read('prd.json').replace('false', '"no"'));
    await expect.poll(messages).toEqual(['"passes" should be true or false.']);
    window.write('prd.json', window.read('prd.json').replace('"no",', 'false'));
    await expect.poll(messages).toEqual(['Expected comma']);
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

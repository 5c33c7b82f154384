import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { birthOf } from '../../../src/process/table';
import { answers, DIALECTS, planned } from '../../support/plans';
import { prd, WRITES_FILE } from '../../support/sandbox';
import type { Window } from '../window';

export function authoring(window: Window) {
  async function undoes(path: string, change: string, original: string) {
    await expect.poll(() => window.read(path)).toContain(change);
    await window.command('workbench.action.focusActiveEditorGroup');
    await window.command('undo');
    await window.command('workbench.action.files.save');
    await expect.poll(() => window.read(path)).toBe(original);
  }

  test.each(Object.entries(DIALECTS))(
    'one Undo takes back Add Story, and one Split, in %s',
    async (path, text) => {
      window.agent(answers(planned('US-004: Rates\n- [ ] Adds', 'US-005: Rounding')));
      await window.project({ [path]: text });
      await window.editor.openFile(path);
      await window.start('ralph.addStory');
      await window.type('in a few words', 'Coupons');
      await window.type('An acceptance', 'Ten percent off');
      await window.type('Another acceptance', '');
      await undoes(path, 'Ten percent off', text);

      await window.start('ralph.splitStory', `${window.root}/${path}`, 'Tax');
      await expect.poll(window.messages).toContain('with these stories?');
      await window.shot('split');
      await window.editor.clickButton('Apply');
      await undoes(path, 'Rounding', text);
    },
  );

  test('a story that is too large has Split Story as its quick fix; cancelling ends the agent', async () => {
    window.agent('echo $$ > "$SCRATCH/pid"; gate splitting');
    await window.project({ 'prd.md': prd(`Everything${'\n- [ ] One more thing'.repeat(13)}`) });
    await window.editor.openFile('prd.md');
    await expect.poll(window.rules).toEqual(['story-too-large']);
    await window.editor.page.locator('.view-line').getByText('Everything').click();
    await window.editor.page.keyboard.press('ControlOrMeta+.');
    await window.editor.page.locator('.action-widget').getByText('Split Story').waitFor();
    await window.editor.page.keyboard.press('Enter');
    await window.reached('splitting');
    await window.editor.clickButton('Cancel');
    await expect.poll(() => birthOf(Number(window.mark('pid')))).toBeUndefined();
    expect(window.git('status', '--porcelain')).toBe('');
  });

  test('Plan Stories shows a diff of a prose PRD, which can be discarded or applied', async () => {
    window.agent(answers(planned('US-001: Cart')));
    await window.project({ 'prd.md': '# Shop\n\nPeople want a cart.\n' });
    await window.editor.openFile('prd.md');
    await window.editor.runCommand('Ralph: Plan Stories');
    await expect.poll(window.activeTab).toBe('prd.md (proposed)');
    await window.editor.clickButton('Discard');
    await expect.poll(window.activeTab).toBe('prd.md');
    expect(window.git('status', '--porcelain')).toBe('');
    await window.editor.runCommand('Ralph: Plan Stories');
    await expect.poll(window.activeTab).toBe('prd.md (proposed)');
    await expect.poll(window.messages).toContain('Add these stories');
    await window.command('workbench.action.closeActiveEditor');
    await expect.poll(window.messages).toBe('');
    await window.editor.runCommand('Ralph: Plan Stories');
    await window.editor.clickButton('Apply');
    await expect.poll(window.tree).toContain('US-001 Cart');
  });

  test('Write a Spec asks its questions, and links the spec from a story', async () => {
    window.agent(
      `if grep -q decided; then ${answers('# Search\n\nIt finds.')}else ${answers('1. Who is it for?\n   - Cooks\n   - Shops')}fi`,
    );
    await window.project({ 'prd.md': prd('Find\n**Spec:** old.md'), 'old.md': 'Old' });
    await window.editor.runCommand('Ralph: Write a Spec');
    await window.type('What is the idea', 'Search');
    await window.editor.pick('Shops');
    await window.editor.clickButton('Save');
    await window.editor.pick('US-001');
    await window.editor.clickButton('Replace Link');
    await expect.poll(() => window.read('prd.md')).toContain('**Spec:** specs/search.md');
  });

  test('a second Convert asks about what both sides have changed', async () => {
    await window.project({ 'prd.md': prd('Cart\n\nFirst.') });
    await window.command('ralph.convert', `${window.root}/prd.md`);
    window.write('prd.json', window.read('prd.json').replace('First.', 'Mine.'));
    window.write('prd.md', window.read('prd.md').replace('First.', 'Theirs.'));
    await window.start('ralph.convert', `${window.root}/prd.md`);
    await expect.poll(window.messages).toContain('the JSON has "Mine.", and the Markdown "Theirs."');
    await window.editor.clickButton('Take the Markdown');
    await expect.poll(() => window.read('prd.json')).toContain('Theirs.');
  });

  test('the clipboard runs as a PRD, which goes again if the run is called off', async () => {
    window.agent(WRITES_FILE);
    await window.project({ 'notes.txt': 'Mine' });
    await window.editor.evaluate((vscode) => vscode.env.clipboard.writeText('- [ ] Pasted task\n'));
    window.write('notes.txt', 'Edited');
    await window.editor.runCommand('Ralph: Run Selection or Clipboard as PRD');
    await expect.poll(window.messages).toContain('notes.txt');
    await window.editor.clickButton('Cancel');
    await expect.poll(() => window.git('status', '--porcelain')).toBe(' M notes.txt');
    await window.editor.runCommand('Ralph: Run Selection or Clipboard as PRD');
    await window.editor.clickButton('Commit Them');
    await expect.poll(() => window.subjects(1)).toEqual(['feat(1): Pasted task']);
    await window.ended('Completed · 1/1');
  });

  test('the walkthrough runs the demo, and confirms the checks', async () => {
    await window.project({ 'package.json': '{"scripts": {"lint": ":", "test": "true"}}' });
    await window.editor.runCommand('Ralph: Get Started');
    await window.editor.page
      .locator('.gettingStartedContainer')
      .getByRole('button', { name: 'Try the Demo', exact: true })
      .click();
    await expect.poll(window.status).toContain('Completed · 3/3');
    await expect.poll(window.tree).toContain('demo/prd.md 3/3 done');
    await window.shot('demo');
    await window.editor.clickButton('Show Report');
    await expect.poll(window.activeTab).toContain('Demo report');
    await window.editor.clickTreeRow('demo/prd.md');
    await window.editor.clickInlineAction('demo/prd.md', 'Close the Demo');
    await expect.poll(window.tree).toBe('');
    await expect.poll(async () => (await window.tabs()).join()).not.toMatch(/\.md/);
    await expect.poll(window.terminals).not.toContain('Ralph: demo');

    await window.editor.runCommand('Ralph: Choose Checks');
    await window.editor.pick('npm run lint');
    await window.editor.page.getByRole('button', { name: 'OK' }).click();
    await expect
      .poll(() => JSON.parse(readFileSync(`${window.root}/.ralph/config.json`, 'utf8')).checks)
      .toEqual(['npm test']);
  });
}

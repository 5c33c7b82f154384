import { expect, test } from 'vitest';
import { jsonPrd, prd } from '../../support/prds';
import { WRITES_FILE } from '../../support/sandbox';
import type { Window } from '../window';

export function userEdits(window: Window) {
  test('a running story shows its files as they change, each opening a diff, and its worktree opens', async () => {
    window.agent('sed -i s/two/TWO/ app.js; gate one-file; echo new > added.js; gate two-files');
    await window.project({ 'prd.md': prd('Watched'), 'app.js': 'one\ntwo\n' });
    await window.start('ralph.runLoop');
    await window.reached('one-file');
    await expect.poll(window.tree).toContain('app.js');
    window.open('one-file');
    await expect.poll(window.tree).toMatch(/added\.js[^]*app\.js/);
    await window.editor.clickTreeRow('app.js');
    await expect.poll(window.activeText).toBe('one\nTWO\n');
    expect([await window.activeTab(), window.read('app.js')]).toEqual([
      "app.js (the agent's work)",
      'one\ntwo\n',
    ]);
    await window.shot('the files of a running story');

    const opened = window.editor.page.context().waitForEvent('page');
    await window.editor.runCommand('Ralph: Open Worktree');
    await window.editor.pick('US-001 Watched');
    const second = await opened;
    await expect.poll(() => second.title()).toContain('agent1');
    await second.close();
    window.open('two-files');
    await window.ended('Completed · 1/1');
  });

  test.each([
    ['done', 'SUCCESS', '1/1'],
    ['failed', 'FAILURE', '0/1'],
  ])(
    'files that the user renames, creates and deletes stay so when the story is %s',
    async (gate, word, end) => {
      window.agent(`${WRITES_FILE}; gate files-${gate}; echo ${word}`);
      await window.project({ 'prd.md': prd(gate), 'old/a.txt': 'a', 'gone.txt': 'b' }, { maxAttempts: 1 });
      await window.start('ralph.runLoop');
      await window.reached(`files-${gate}`);
      await window.editor.evaluate(async (vscode) => {
        const at = (path: string) => vscode.Uri.joinPath(vscode.workspace.workspaceFolders![0]!.uri, path);
        const edit = new vscode.WorkspaceEdit();
        edit.renameFile(at('old'), at('new'));
        edit.createFile(at('notes.txt'));
        edit.deleteFile(at('gone.txt'));
        await vscode.workspace.applyEdit(edit);
      });
      window.open(`files-${gate}`);
      await window.ended(end);
      expect(window.git('status', '--porcelain', '--', '.', ':!progress.txt').split('\n')).toEqual([
        ' D gone.txt',
        ' D old/a.txt',
        '?? new/',
        '?? notes.txt',
      ]);
    },
  );

  test('a JSON PRD that is being typed in when a tick lands can be saved', async () => {
    window.agent(`${WRITES_FILE}; gate typing`);
    await window.project({ 'prd.json': jsonPrd(['Typing']) });
    await window.start('ralph.runLoop');
    await window.reached('typing');
    await window.editor.openFile('prd.json');
    await window.append('\n\n');
    window.open('typing');
    await window.ended('Completed · 1/1');
    await window.start('workbench.action.files.save');
    await expect.poll(() => window.read('prd.json')).toMatch(/"passes": true[^]*\}\n\n\n$/);
  });
}

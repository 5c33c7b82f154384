import { expect, test } from 'vitest';
import { jsonPrd, prd } from '../../support/prds';
import { WRITES_FILE } from '../../support/sandbox';
import type { Window } from '../window';

const LINES = 'one\ntwo\nthree\nfour\nfive\nsix\nseven\n';

export function userEdits(window: Window) {
  /** Starts a story whose agent changes line 2 of app.js, and saves a new last line meanwhile. */
  async function bothEdit(gate: string, then = '') {
    window.agent(`sed -i s/two/TWO/ app.js; gate ${gate}; ${then}`);
    await window.project({ 'prd.md': prd(gate), 'app.js': LINES }, { maxAttempts: 1 });
    await window.start('ralph.runLoop');
    await window.reached(gate);
    await window.editor.openFile('app.js');

    await expect.poll(window.activeText).toContain('TWO');
    await window.append('mine\n');
    await window.command('workbench.action.files.save');
  }

  test.each(['Stop', 'reload'])(
    'an edit to a file that the agent changes is remembered over a %s',
    async (way) => {
      await bothEdit(`shared-${way}`);
      if (way === 'reload') await window.editor.reload();
      else {
        await window.editor.runCommand('Ralph: Stop');
        await window.ended('Stopped');
      }
      window.open(`shared-${way}`);
      if (way === 'reload') await window.editor.clickButton('Resume');
      else await window.editor.runCommand('Ralph: Resume');
      await expect.poll(window.messages).toContain('both you and the agent changed app.js');
      await window.editor.clickButton('Commit with My Edits');
      await window.ended('Completed · 1/1');
      expect(window.git('show', 'HEAD:app.js')).toMatch(/TWO[^]*mine/);
    },
  );

  test("when the story fails, the agent's line goes and the user's stays", async () => {
    await bothEdit('mixed', 'echo FAILURE');
    window.open('mixed');
    await window.ended('0/1');
    expect(window.read('app.js')).toBe(`${LINES}mine\n`);
  });

  test('after Leave Uncommitted, the tree and the report say so', async () => {
    await bothEdit('leaving');
    window.open('leaving');
    await window.editor.clickButton('Leave Uncommitted');
    await window.ended('Completed · 1/1');
    await expect.poll(window.tree).toContain('not committed: app.js');
    await window.editor.runCommand('Ralph: Show Report');
    await expect.poll(() => window.preview().innerText()).toContain('not committed: app.js');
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

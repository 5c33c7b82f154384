/** Keeps a run and the user's typing out of each other's way. */
import * as vscode from 'vscode';
import { findAgain } from '../../prd/ids';
import { tickEdits } from '../../prd/write';
import { readBytes, realPath } from '../../workspace/files';
import { prdFrom } from '../../workspace/prdFile';
import { workspaceEditOf } from '../documents';
import type { Folder } from '../folder';
import type { Folders } from '../folders';
import { plainMessage } from '../plain';

export function watchUserEdits(folders: Folders): vscode.Disposable {
  const replaced = new Map<string, Buffer | undefined>();
  const offeredInRuns = new Set<string | undefined>();
  const liveFolder = (uri: vscode.Uri): Folder | undefined => {
    const folder = folders.containing(uri);
    folder?.sync();
    return folder?.isLive ? folder : undefined;
  };
  return vscode.Disposable.from(
    vscode.workspace.onWillSaveTextDocument(({ document: { uri } }) => {
      if (liveFolder(uri)) replaced.set(uri.fsPath, readBytes(uri.fsPath));
    }),
    vscode.workspace.onDidSaveTextDocument(({ uri }) => {
      const folder = liveFolder(uri);
      const saved = folder && readBytes(uri.fsPath);
      if (!folder || !saved) return;
      const name = folder.nameOf(realPath(uri.fsPath));
      folder.engine.noteSave(realPath(uri.fsPath), replaced.get(uri.fsPath), saved);
      replaced.delete(uri.fsPath);
      const { start } = folder.run ?? {};
      if (start?.settings.isolation === 'worktree' || folder.prdNamed(name) || offeredInRuns.has(start?.run))
        return;
      offeredInRuns.add(start?.run);
      void offerWorktree(folder, name);
    }),
    folders.onEvent(({ folder, event }) => {
      if (event.type === 'storyDone') void tickUnsavedBuffer(folder, event.prd, event.story);
    }),
  );
}

async function offerWorktree(folder: Folder, name: string): Promise<void> {
  const message = `Ralph is working in this checkout too. It will neither undo nor commit your edits to ${name}, but its checks see them.`;
  if (await vscode.window.showInformationMessage(plainMessage(message), 'Move the Run to a Worktree')) {
    await vscode.commands.executeCommand('ralph.moveToWorktree', folder.workspaceFolder.uri);
  }
}

/** An editor reloads a clean buffer by itself. An unsaved one would take the tick back when it is saved. */
async function tickUnsavedBuffer(folder: Folder, name: string, id: string): Promise<void> {
  const file = folder.prdNamed(name);
  const done = file?.prd.stories.find((story) => story.id === id && story.done);
  const document = vscode.workspace.textDocuments.find(
    ({ uri, isDirty }) => isDirty && uri.scheme === 'file' && realPath(uri.fsPath) === file?.path,
  );
  if (!done || !document) return;
  const buffer = prdFrom(name, document.getText());
  const story = findAgain(done, buffer);
  if (story && !story.done)
    await vscode.workspace.applyEdit(workspaceEditOf(document, tickEdits(buffer, story)));
}

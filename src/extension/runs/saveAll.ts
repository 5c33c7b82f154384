import * as vscode from 'vscode';
import type { Ralph } from '../commands/command';
import type { Folder } from '../folder';

/** Returns false if the user would rather not go on. */
export async function offerSaveAll(ralph: Ralph, folder: Folder): Promise<boolean> {
  const unsaved = vscode.workspace.textDocuments.filter(
    ({ isDirty, uri }) => isDirty && ralph.folders.containing(uri) === folder,
  );
  if (unsaved.length === 0) return true;
  const detail = unsaved.map(({ uri }) => vscode.workspace.asRelativePath(uri)).join('\n');
  const choice = await vscode.window.showWarningMessage(
    'Ralph sees only what is saved. Save these files first?',
    { modal: true, detail },
    { title: 'Save All', saves: true },
    { title: 'Go On Without', saves: false },
  );
  if (choice?.saves) return (await Promise.all(unsaved.map((document) => document.save()))).every(Boolean);
  return choice !== undefined;
}

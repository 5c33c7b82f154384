import * as vscode from 'vscode';
import type { FileChange } from '../../engine/protocol';
import type { Folder } from '../folder';
import { plainLabel } from '../plain';
import { revisionUri } from '../virtualDocuments';

/** Opens VS Code's multi-file diff. */
export async function showDiffs(folder: Folder, title: string, files: readonly FileChange[]): Promise<void> {
  const { root } = folder.project;
  const resources = files.map(({ path, kind, from, to }) => [
    folder.uriOf(folder.pathOf(path)),
    kind === 'added' ? undefined : revisionUri(root, from, path),
    kind === 'deleted' ? undefined : revisionUri(root, to, path),
  ]);
  await vscode.commands.executeCommand('vscode.changes', plainLabel(title, 60), resources);
}

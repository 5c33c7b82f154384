import * as vscode from 'vscode';
import type { FileChange, StoryRef } from '../../engine/protocol';
import type { Folder } from '../folder';
import { plainLabel } from '../plain';
import { revisionUri } from '../virtualDocuments';

/** Opens VS Code's multi-file diff. That of a story takes comments. */
export async function showDiffs(
  folder: Folder,
  title: string,
  files: readonly FileChange[],
  ref?: StoryRef,
): Promise<void> {
  const { root } = folder.project;
  const resources = files.map(({ path, kind, from, to }) => [
    folder.uriOf(folder.pathOf(path)),
    kind === 'added' ? undefined : revisionUri(root, from, path, ref && { ref, isOnOldSide: true }),
    kind === 'deleted' ? undefined : revisionUri(root, to, path, ref && { ref }),
  ]);
  await vscode.commands.executeCommand('vscode.changes', plainLabel(title, 60), resources);
}

/** Tells the engine what the user saves, creates, renames and deletes while a story is open. */
import { lstatSync, readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import * as vscode from 'vscode';
import { unlessSystemError } from '../../base/errors';
import { MAX_BYTES } from '../../prd/limits';
import { realPath } from '../../workspace/files';
import { isLeftOutFolder } from '../../workspace/locations';
import type { Folder } from '../folder';
import type { Folders } from '../folders';
import { commandButton, offer } from '../messages';

// Of a larger folder Ralph cannot tell who changed what. It still says so if it undoes a file.
const MOST_FILES = 500;

export function watchUserEdits(folders: Folders): vscode.Disposable {
  const { workspace } = vscode;
  const before = new Map<string, Map<string, Buffer>>();
  const offeredInRuns = new Set<string | undefined>();
  const folderOf = (uri: vscode.Uri): Folder | undefined => {
    const folder = folders.containing(uri);
    return folder?.engine.isStoryOpen ? folder : undefined;
  };
  const remember = (uri: vscode.Uri): void => {
    if (folderOf(uri)) before.set(uri.fsPath, filesAt(uri.fsPath));
  };
  const note = (uri: vscode.Uri, from?: vscode.Uri): void => {
    const folder = folderOf(uri);
    const [old, now] = [before.get(uri.fsPath), folder && filesAt(uri.fsPath)];
    before.delete(uri.fsPath);
    for (const name of new Set([...(old?.keys() ?? []), ...(now?.keys() ?? [])]))
      folder?.engine.noteEdit({
        path: realPath(join(uri.fsPath, name)),
        before: old?.get(name),
        after: now?.get(name),
        from: from && realPath(join(from.fsPath, name)),
      });
  };
  return vscode.Disposable.from(
    workspace.onWillSaveTextDocument(({ document }) => remember(document.uri)),
    workspace.onDidSaveTextDocument(({ uri }) => {
      note(uri);
      const folder = folderOf(uri);
      const start = folder?.isLive ? folder.run?.start : undefined;
      const name = folder?.nameOf(realPath(uri.fsPath)) ?? '';
      if (
        !folder ||
        !start ||
        start.settings.isolation === 'worktree' ||
        folder.prdNamed(name) ||
        offeredInRuns.has(start.run)
      )
        return;
      offeredInRuns.add(start.run);
      const message = `Ralph is working in this checkout too. It will neither undo nor commit your edits to ${name}, but its checks see them.`;
      void offer(
        'showInformationMessage',
        message,
        commandButton('Move the Run to a Worktree', 'ralph.moveToWorktree', folder.workspaceFolder.uri),
      );
    }),
    workspace.onDidCreateFiles(({ files }) => files.forEach((uri) => note(uri))),
    workspace.onWillDeleteFiles(({ files }) => files.forEach(remember)),
    workspace.onDidDeleteFiles(({ files }) => files.forEach((uri) => note(uri))),
    workspace.onWillRenameFiles(({ files }) =>
      files.flatMap(({ oldUri, newUri }) => [oldUri, newUri]).forEach(remember),
    ),
    workspace.onDidRenameFiles(({ files }) => {
      for (const { oldUri, newUri } of files) {
        note(oldUri);
        note(newUri, oldUri);
      }
    }),
  );
}

/** A file's bytes under the empty name, or those of each file in a folder. */
function filesAt(top: string): Map<string, Buffer> {
  const files = new Map<string, Buffer>();
  const names = [''];
  for (const name of names) {
    const path = join(top, name);
    const stats = unlessSystemError(() => lstatSync(path));
    if (stats?.isDirectory() && !isLeftOutFolder(basename(path)))
      names.push(
        ...readdirSync(path)
          .slice(0, MOST_FILES)
          .map((each) => join(name, each)),
      );
    else if (stats && !stats.isDirectory() && stats.size <= MAX_BYTES)
      files.set(name, unlessSystemError(() => readFileSync(path)) ?? Buffer.of());
    if (names.length > MOST_FILES) return new Map();
  }
  return files;
}

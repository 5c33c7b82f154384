/** Lets a tick land while the user is typing in the PRD. An editor reloads a clean buffer by itself. */
import { statSync, utimesSync } from 'node:fs';
import * as vscode from 'vscode';
import { unlessSystemError } from '../../base/errors';
import { findAgain } from '../../prd/ids';
import type { Story, TextEdit } from '../../prd/model';
import { tickEdits, withTicksOf } from '../../prd/write';
import { readText, realPath } from '../../workspace/files';
import { prdFrom } from '../../workspace/prdFile';
import { rangeOf, workspaceEditOf } from '../documents';
import type { Folders } from '../folders';

export function watchUnsavedPrds(folders: Folders): vscode.Disposable {
  /** Each unsaved PRD as it was on disk when the typing began. */
  const loaded = new Map<string, { text: string; time: Date }>();
  const pathOf = ({ uri }: vscode.TextDocument): string | undefined => {
    const path = uri.scheme === 'file' ? realPath(uri.fsPath) : undefined;
    return folders.containing(uri)?.prds.some((file) => file.path === path) ? path : undefined;
  };
  return vscode.Disposable.from(
    vscode.workspace.onDidChangeTextDocument(({ document }) => {
      const path = pathOf(document);
      if (path && !document.isDirty) loaded.delete(path);
      if (!path || !document.isDirty || loaded.has(path)) return;
      const time = unlessSystemError(() => statSync(path))?.mtime;
      if (time) loaded.set(path, { text: readText(path) ?? '', time });
    }),
    vscode.workspace.onWillSaveTextDocument((event) => {
      const path = pathOf(event.document);
      const before = path && loaded.get(path);
      if (!before) return;
      const [old, onDisk] = [prdFrom(path, before.text), prdFrom(path, readText(path) ?? '')];
      if (onDisk.text === old.text || withTicksOf(old, onDisk) !== onDisk.text) return;
      // Only ticks have changed on disk, and the buffer gets them. VS Code would refuse to save over a newer file.
      utimesSync(path, before.time, before.time);
      const fresh = onDisk.stories.filter((story) => story.done && !findAgain(story, old)?.done);
      event.waitUntil(
        Promise.resolve(
          editsToTick(event.document, fresh).map(
            ({ span, text }) => new vscode.TextEdit(rangeOf(event.document, span), text),
          ),
        ),
      );
    }),
    folders.onEvent(({ folder, event }) => {
      const file = event.type === 'storyDone' ? folder.prdNamed(event.prd) : undefined;
      const done =
        file?.prd.stories.filter((story) => 'story' in event && story.id === event.story && story.done) ?? [];
      const document = vscode.workspace.textDocuments.find(
        (each) => each.isDirty && file && pathOf(each) === file.path,
      );
      if (document) void vscode.workspace.applyEdit(workspaceEditOf(document, editsToTick(document, done)));
    }),
  );
}

function editsToTick(document: vscode.TextDocument, done: readonly Story[]): TextEdit[] {
  const buffer = prdFrom(document.uri.fsPath, document.getText());
  return done.flatMap((each) => {
    const story = findAgain(each, buffer);
    return story && !story.done ? tickEdits(buffer, story) : [];
  });
}

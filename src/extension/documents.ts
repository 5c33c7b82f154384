import * as vscode from 'vscode';
import { findAgain } from '../prd/ids';
import type { Span, Story, TextEdit } from '../prd/model';
import { prdFrom } from '../workspace/prdFile';

export function rangeOf(document: vscode.TextDocument, { start, end }: Span): vscode.Range {
  return new vscode.Range(document.positionAt(start), document.positionAt(end));
}

/** One edit, so that one Undo takes it all back. */
export function workspaceEditOf(
  document: vscode.TextDocument,
  edits: readonly TextEdit[],
): vscode.WorkspaceEdit {
  const edit = new vscode.WorkspaceEdit();
  for (const { span, text } of edits) edit.replace(document.uri, rangeOf(document, span), text);
  return edit;
}

/** Opens a PRD at a story, or at one of its criteria, wherever unsaved edits have moved it. */
export async function revealStory(
  uri: vscode.Uri,
  story: Story,
  { criterion, preserveFocus }: { criterion?: number; preserveFocus: boolean },
): Promise<void> {
  const document = await vscode.workspace.openTextDocument(uri);
  const current = findAgain(story, prdFrom(uri.fsPath, document.getText()));
  const start = document.positionAt(
    (current?.criteria[criterion ?? -1]?.span ?? current?.headSpan)?.start ?? 0,
  );
  await vscode.window.showTextDocument(document, {
    selection: new vscode.Range(start, start),
    preserveFocus,
  });
}

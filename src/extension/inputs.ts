import { count } from '../base/text';
import * as vscode from 'vscode';
import { realPath } from '../workspace/files';
import { plainLabel, plainMessage } from './plain';

/** Undefined when the user cancels. */
export async function askText(title: string, prompt: string): Promise<string | undefined> {
  const validateInput = (text: string): string | undefined =>
    text.trim() ? undefined : 'Write a few words, or press Escape.';
  return (
    await vscode.window.showInputBox({
      title: plainLabel(title),
      prompt,
      ignoreFocusOut: true,
      validateInput,
    })
  )?.trim();
}

export function selectedText(): string | undefined {
  const editor = vscode.window.activeTextEditor;
  const text = editor?.document.getText(editor.selection);
  return text?.trim() ? text : undefined;
}

/** The real path of the file in the active editor. */
export function activePath(): string | undefined {
  const uri = vscode.window.activeTextEditor?.document.uri;
  return uri?.scheme === 'file' ? realPath(uri.fsPath) : undefined;
}

/** A modal question with one way forward. */
export async function confirm(question: string, action: string, detail = ''): Promise<boolean> {
  const options = { modal: true, detail: plainMessage(detail) };
  return (await vscode.window.showWarningMessage(plainMessage(question), options, action)) !== undefined;
}

/** Beside comments on the diff, the note may be empty. */
export async function askForNote(title: string, comments: number): Promise<string | undefined> {
  if (comments === 0) return askText(title, 'Tell the agent what is wrong, or what to do differently.');
  const note = await vscode.window.showInputBox({
    title: plainLabel(title),
    prompt: `The agent gets your ${count(comments, 'comment')} on the diff. You can add a note.`,
    ignoreFocusOut: true,
  });
  return note?.trim();
}

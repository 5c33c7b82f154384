import * as vscode from 'vscode';
import { plainLabel } from './plain';

/** Undefined when the person cancels. */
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

import * as vscode from 'vscode';
import { plainLabel, plainMessage } from './plain';

/** Returns the action that was chosen, unless that was the one for a missing agent, which it carries out. */
export async function showError(message: string, ...actions: string[]): Promise<string | undefined> {
  const all = /not on the PATH|No coding agent/.test(message) ? [...actions, 'Select Agent'] : actions;
  // A notification has one line, which is too little for a list.
  const [first = '', ...rest] = plainMessage(message).split('\n');
  const choice = await vscode.window.showErrorMessage(
    first,
    { modal: rest.length > 0, detail: rest.join('\n') },
    ...all,
  );
  if (choice !== 'Select Agent') return choice;
  await vscode.commands.executeCommand('ralph.selectAgent');
  return undefined;
}

/** News that needs no action goes to the status bar, and not into a notification. */
export function tell(news: string): void {
  vscode.window.setStatusBarMessage(plainLabel(news), 10_000);
}

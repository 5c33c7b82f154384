import * as vscode from 'vscode';
import { hasProblem, RalphError } from '../base/errors';
import type { RunResult } from '../engine/protocol';
import type { Folder } from './folder';
import { plainLabel, plainMessage } from './plain';

export interface Button extends vscode.MessageItem {
  run(): unknown;
}

export function commandButton(title: string, command: string, ...args: unknown[]): Button {
  return { title, run: () => vscode.commands.executeCommand(command, ...args) };
}

/** Carries out the button that the user presses, if they do. */
export async function offer(
  show: 'showInformationMessage' | 'showWarningMessage',
  message: string,
  ...buttons: Button[]
): Promise<unknown> {
  const button = await vscode.window[show](plainMessage(message), ...buttons);
  try {
    return await button?.run();
  } catch (error) {
    if (!(error instanceof RalphError)) throw error;
    return showError(error);
  }
}

/** Shows an error, with a button for each problem that the editor can help with. */
export async function showError(
  { message, problems = [] }: Pick<RunResult, 'message' | 'problems'>,
  folder?: Folder,
): Promise<void> {
  const [invalid] = problems.filter(
    (problem) => problem.code === 'prd-invalid' || problem.code === 'open-work',
  );
  const buttons = [
    ...(invalid && folder
      ? [{ title: 'Show Problems', run: () => showProblems(folder.uriOf(folder.pathOf(invalid.path))) }]
      : []),
    ...(hasProblem({ problems }, 'agent-missing')
      ? [commandButton('Select Agent', 'ralph.selectAgent')]
      : []),
  ];
  // A notification has one line, which is too little for a list.
  const [first = '', ...rest] = plainMessage(message).split('\n');
  await (
    await vscode.window.showErrorMessage(
      first,
      { modal: rest.length > 0, detail: rest.join('\n') },
      ...buttons,
    )
  )?.run();
}

async function showProblems(uri: vscode.Uri): Promise<void> {
  await vscode.window.showTextDocument(uri);
  await vscode.commands.executeCommand('workbench.actions.view.problems');
}

/** News that needs no action goes to the status bar, and not into a notification. */
export function tell(news: string): void {
  vscode.window.setStatusBarMessage(plainLabel(news), 10_000);
}

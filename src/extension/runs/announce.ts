/** The one notification with which a run ends. */
import * as vscode from 'vscode';
import { canReconcile } from '../../authoring/reconcile';
import type { RunRequest } from '../../engine/protocol/requests';
import type { RunResult } from '../../engine/run/run';
import type { Folder } from '../folder';
import { showError } from '../messages';
import { plainMessage } from '../plain';
import { notificationLevel } from '../settings';

export async function announce(
  folder: Folder,
  { prds, settlesOnly }: RunRequest,
  { outcome, message, hasStarted }: RunResult,
): Promise<void> {
  const text = plainMessage(message);
  if (!hasStarted || outcome === 'not-started') return announceRefusal(folder, prds, text);
  const level = notificationLevel();
  if (
    outcome === 'stopped' ||
    (settlesOnly && outcome === 'complete') ||
    level === 'off' ||
    (level === 'problems' && outcome === 'complete')
  )
    return;
  const show =
    outcome === 'complete' ? vscode.window.showInformationMessage : vscode.window.showWarningMessage;
  const actions: Record<string, string> = {
    ...(folder.hasUnmerged && { [prds.length > 1 ? 'Merge All' : 'Merge']: 'ralph.mergeAll' }),
    'Show Report': 'ralph.showReport',
    ...(prds.length === 1 &&
      folder.prds.some((file) => file.path === prds[0] && canReconcile(file)) && {
        'Update Design Document': 'ralph.reconcile',
      }),
  };
  const choice = await show(text.replace(/\s"ralph merge.*/, ''), ...Object.keys(actions));
  if (choice)
    await vscode.commands.executeCommand(actions[choice] ?? '', folder.uriOf(prds[0] ?? folder.project.root));
}

async function announceRefusal(folder: Folder, prds: string[], text: string): Promise<void> {
  const broken = prds.find((path) => text.includes(`${folder.nameOf(path)}:`));
  if (!(await showError(text, ...(broken ? ['Show Problems'] : []))) || !broken) return;
  await vscode.window.showTextDocument(folder.uriOf(broken));
  await vscode.commands.executeCommand('workbench.actions.view.problems');
}

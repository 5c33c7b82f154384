/** The notification with which a run ends. */
import { canReconcile } from '../../authoring/reconcile';
import { hasProblem } from '../../base/errors';
import type { RunResult } from '../../engine/protocol';
import type { Folder } from '../folder';
import { commandButton, offer, showError, tell } from '../messages';
import { notificationLevel } from '../settings';

export async function announce(folder: Folder, result: RunResult): Promise<unknown> {
  const { outcome, message, hasStarted } = result;
  if (outcome === 'stopped' || hasProblem(result, 'dismissed')) return undefined;
  if (!hasStarted && (outcome === 'complete' || hasProblem(result, 'queued'))) return tell(message);
  if (!hasStarted || outcome === 'not-started') return showError(result, folder);
  const level = notificationLevel();
  if (level === 'off' || (level === 'problems' && outcome === 'complete')) return undefined;

  const prds = folder.run?.start.prds ?? [];
  const uri = folder.uriOf(folder.pathOf(prds[0] ?? ''));
  const file = prds.length === 1 ? folder.prdNamed(prds[0] ?? '') : undefined;
  const buttons = [
    prds.length > 1 && folder.hasUnmerged && commandButton('Merge All', 'ralph.mergeAll', uri),
    file && folder.isUnmerged(file) && commandButton('Merge', 'ralph.merge', uri),
    commandButton('Show Report', 'ralph.showReport', uri),
    file && canReconcile(file) && commandButton('Update Design Document', 'ralph.reconcile', uri),
  ];
  return offer(
    outcome === 'complete' ? 'showInformationMessage' : 'showWarningMessage',
    message,
    ...buttons.filter((button) => !!button),
  );
}

/** The notification with which a run ends. */
import { hasProblem } from '../../base/errors';
import type { NextStep } from '../../engine/present';
import { STORY_COMMANDS } from '../../editor/storyCommands';
import type { RunResult } from '../../engine/protocol';
import type { Folder } from '../folder';
import { commandButton, offer, showError, tell, type Button } from '../messages';
import { notificationLevel } from '../settings';

export async function announce(folder: Folder, result: RunResult): Promise<unknown> {
  const { outcome, message, hasStarted } = result;
  if (outcome === 'stopped' || hasProblem(result, 'dismissed')) return undefined;
  if (!hasStarted && (outcome === 'complete' || hasProblem(result, 'queued'))) return tell(message);
  if (!hasStarted || outcome === 'not-started') return showError(result, folder);
  const level = notificationLevel();
  if (level === 'off' || (level === 'problems' && outcome === 'complete')) return undefined;

  const step = folder.engine.nextStep(result);
  const report = commandButton(
    'Show Report',
    'ralph.showReport',
    folder.uriOf(folder.pathOf(folder.run?.start.prds[0] ?? '')),
  );
  const next = step && buttonFor(folder, step);
  return offer(
    outcome === 'complete' ? 'showInformationMessage' : 'showWarningMessage',
    message,
    ...(next ? [next] : []),
    report,
  );
}

function buttonFor(folder: Folder, step: NextStep): Button | undefined {
  if ('view' in step) {
    const { ref, story, record } = step.view;
    const { title, command } =
      STORY_COMMANDS[
        step.is === 'refine' ? 'refine' : record?.awaits === 'start' ? 'approve' : 'show-changes'
      ];
    return commandButton(title, command, folder.uriOf(folder.pathOf(ref.prd)), story.id);
  }
  const isOneOfSeveral = (folder.run?.start.prds.length ?? 0) > 1;
  const [title, command] = {
    resume: ['Resume', 'ralph.resume'],
    run: ['Run Loop', 'ralph.runLoop'],
    merge: isOneOfSeveral ? ['Merge All', 'ralph.mergeAll'] : ['Merge', 'ralph.merge'],
    sync: ['Sync Pull Request', 'ralph.syncPullRequest'],
    reconcile: ['Update Design Document', 'ralph.reconcile'],
    'pull-request': ['Create Pull Request', 'ralph.createPullRequest'],
    report: [],
  }[step.is];
  return title && command
    ? commandButton(title, command, folder.uriOf(folder.pathOf(step.prd.name)))
    : undefined;
}

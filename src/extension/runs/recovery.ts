import * as vscode from 'vscode';
import { hasProblem } from '../../base/errors';
import type { Folders } from '../folders';

/** Offers Resume, once, for a run that was killed or whose window was closed, and tells how a background run has ended. */
export function offerRecovery(folders: Folders, memory: vscode.Memento): vscode.Disposable {
  return folders.onChange(() => {
    for (const folder of folders.all) {
      const { engine, ownRun, project, workspaceFolder } = folder;
      // Asked afresh: the folder's own flag may be older than a run that has just begun.
      if (ownRun || !vscode.workspace.isTrusted || engine.isLive) continue;
      const { run } = engine.state;
      const key = `offered ${project.root}`;
      if (!run || memory.get(key) === run.start.run) continue;
      const ending = run.end && !hasProblem(run.end, 'window-closed') ? run.end : undefined;
      if (ending && !run.start.request?.isBackground) continue;
      void memory.update(key, run.start.run);
      if (ending) {
        void import('./announce').then(({ announce }) => announce(folder, { ...ending, hasStarted: true }));
        continue;
      }
      void vscode.window
        .showWarningMessage('The last Ralph run was interrupted. Its work is kept.', 'Resume')
        .then((choice) => choice && vscode.commands.executeCommand('ralph.resume', workspaceFolder.uri));
    }
  });
}

import * as vscode from 'vscode';
import { WINDOW_CLOSED } from '../folder';
import type { Folders } from '../folders';

/** Offers Resume, once, for a run that was killed or whose window was closed. */
export function offerRecovery(folders: Folders, memory: vscode.Memento): vscode.Disposable {
  return folders.onChange(() => {
    for (const { journal, isLive, ownRun, project, workspaceFolder } of folders.all) {
      const run = journal?.state.run;
      const key = `offered ${project.root}`;
      if (!run || isLive || ownRun || !vscode.workspace.isTrusted || memory.get(key) === run.start.run)
        continue;
      if (run.end && run.end.message !== WINDOW_CLOSED) continue;
      void memory.update(key, run.start.run);
      void vscode.window
        .showWarningMessage('The last Ralph run was cut short. Its work is kept.', 'Resume')
        .then((choice) => choice && vscode.commands.executeCommand('ralph.resume', workspaceFolder.uri));
    }
  });
}

import * as vscode from 'vscode';
import { RunEnd } from '../../engine/protocol';
import { sandboxObstacle } from '../../sandbox/obstacle';
import { sandboxChoice, saveSandboxChoice } from '../../workspace/userState';
import { resumeRun, startInBackground, startRun } from '../runs/startRun';
import type { Command, Ralph } from './command';
import { chooseFolder, choosePrd } from './targets';
import { joinParts } from '../../base/text';
import { confinementLine } from '../../sandbox/summary';

export const runLoop: Command = async (ralph, argument) => {
  const target = await choosePrd(ralph.folders, argument);
  return target && (await startRun(ralph, target.folder, { prds: [target.file.path] }))?.outcome;
};

export const runInBackground: Command = async (ralph, argument) => {
  const target = await choosePrd(ralph.folders, argument);
  if (target) await startInBackground(ralph, target.folder, { prds: [target.file.path] });
};

export const chooseSandbox: Command = async ({ folders }, argument) => {
  const folder = await chooseFolder(folders, argument);
  if (!folder) return;
  const detailOf = (mode: 'files' | 'full'): string =>
    sandboxObstacle(mode) ?? confinementLine(mode, undefined);
  const choices = (
    [
      { label: 'Files', mode: undefined, detail: detailOf('files') },
      { label: 'Files and Network', mode: 'full', detail: detailOf('full') },
      {
        label: 'Off',
        mode: 'off',
        detail:
          "The agent can do what its own permissions allow, unless the project's config turns the sandbox on.",
      },
    ] as const
  ).map((choice) => ({
    ...choice,
    description: joinParts([
      !choice.mode && 'default',
      choice.mode === sandboxChoice(folder.project) && 'current',
    ]),
  }));
  const picked = await vscode.window.showQuickPick(choices, { title: 'Sandbox for This Project' });
  if (picked) saveSandboxChoice(folder.project, picked.mode);
};

async function steer(
  { folders }: Ralph,
  argument: unknown,
  action: 'pause' | 'resume' | 'stop',
): Promise<void> {
  const folder = await chooseFolder(
    folders,
    argument,
    ({ isLive, ownRun }) => isLive || ownRun !== undefined,
  );
  // A run of this window can be stopped even before it has a journal.
  if (action === 'stop' && folder?.ownRun) folder.ownRun.abort(new RunEnd('stopped', 'Stopped.'));
  else await folder?.engine.steer(action);
}

export const pause: Command = (ralph, argument) => steer(ralph, argument, 'pause');
export const stop: Command = (ralph, argument) => steer(ralph, argument, 'stop');

/** With no run alive, it carries on the last one. */
export const resume: Command = async (ralph, argument) => {
  // A folder's own flag may be older than the end of its run.
  if (ralph.folders.all.some(({ engine }) => engine.isLive)) return steer(ralph, argument, 'resume');
  const folder = await chooseFolder(ralph.folders, argument, ({ run }) => run !== undefined);
  if (folder?.askAgain()) return undefined;
  if (!folder?.engine.state.lastBuild) return runLoop(ralph, argument);
  return (await resumeRun(ralph, folder))?.outcome;
};

export const showTerminal: Command = async ({ folders, terminals }, argument) => {
  const isAnyLive = folders.all.some(({ isLive }) => isLive);
  const folder = await chooseFolder(folders, argument, ({ isLive, hasSeenRun }) =>
    isAnyLive ? isLive : hasSeenRun,
  );
  const [working] = folder?.run?.running.values() ?? [];
  // The status bar leads here, also when it says that the run needs the user.
  folder?.askAgain();
  if (folder) terminals.show(folder, working?.prd);
};

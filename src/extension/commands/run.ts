import { RunEnd } from '../../engine/protocol';
import { resumeRun, startRun } from '../runs/startRun';
import type { Command, Ralph } from './command';
import { chooseFolder, choosePrd } from './targets';

export const runLoop: Command = async (ralph, argument) => {
  const target = await choosePrd(ralph.folders, argument);
  return target && (await startRun(ralph, target.folder, { prds: [target.file.path] }))?.outcome;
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
  if (ralph.folders.all.some(({ isLive }) => isLive)) return steer(ralph, argument, 'resume');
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

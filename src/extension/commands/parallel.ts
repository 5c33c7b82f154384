/** Runs in worktrees. */
import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import { RalphError } from '../../base/errors';
import { joinParts } from '../../base/text';
import { requestOfRun } from '../../engine/operations/steer';
import { preflight } from '../../engine/run/start/preflight';
import { waitForEnd } from '../../engine/store/lock';
import type { Folder } from '../folder';
import { tell } from '../messages';
import { plainLabel } from '../plain';
import { startRun } from '../runs/startRun';
import type { Command } from './command';
import { chooseFolder, describePrd, type PrdTarget } from './targets';

export const runInParallel: Command = async (ralph) => {
  await ralph.folders.search();
  const plans = await Promise.all(ralph.folders.reporters.map(planItems));
  const items = plans.flat();
  if (items.length === 0) throw new RalphError('No PRD here has stories left.');
  const picked = await vscode.window.showQuickPick(items, {
    canPickMany: true,
    ignoreFocusOut: true,
    title: 'Run PRDs in Parallel',
    placeHolder: 'Each runs in its own worktree, on its own branch',
  });
  const folders = [...new Set(picked?.map(({ folder }) => folder))];
  await Promise.all(
    folders.map((folder) =>
      startRun(ralph, folder, {
        prds: (picked ?? []).filter((item) => item.folder === folder).map(({ file }) => file.path),
        onOwnBranches: true,
      }),
    ),
  );
};

async function planItems(folder: Folder): Promise<(vscode.QuickPickItem & PrdTarget)[]> {
  const request = {
    project: folder.project,
    prds: folder.openPrds.map(({ path }) => path),
    overrides: {},
    onOwnBranches: true,
  };
  const { plans } = await preflight(request);
  return plans.map(({ file, branch }) => {
    const item = describePrd({ folder, file });
    return {
      ...item,
      folder,
      file,
      picked: true,
      description: plainLabel(joinParts([branch, item.description])),
    };
  });
}

/** Stops the run, and carries it on in a worktree with the story's work so far. */
export const moveToWorktree: Command = async (ralph, argument) => {
  const folder = await chooseFolder(ralph.folders, argument, ({ isLive }) => isLive);
  const last = folder?.journal?.state.run?.start;
  // The offer to move stays on the screen after the run has ended.
  if (!folder?.journal || !last || !folder.isLive) return tell('No run is working here any more.');
  requestOfRun(folder.journal, 'stop');
  await waitForEnd(folder.journal, 30);
  while (folder.ownRun) await sleep(20);
  const prds = last.prds.map((name) => folder.pathOf(name));
  await startRun(ralph, folder, { prds, overrides: { ...last.settings, isolation: 'worktree' } });
};

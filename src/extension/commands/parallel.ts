/** Runs in worktrees. */
import * as vscode from 'vscode';
import { RalphError } from '../../base/errors';
import { joinParts } from '../../base/text';
import type { Folder } from '../folder';
import { plainLabel } from '../plain';
import { startRun } from '../runs/startRun';
import type { Command } from './command';
import { describePrd, type PrdTarget } from './targets';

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
    prds: folder.openPrds.map(({ path }) => path),
    overrides: {},
    onOwnBranches: true,
  };
  const { plans } = await folder.engine.preview(request);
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

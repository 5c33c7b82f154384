/** Reviewing and merging the branches that wait. */
import * as vscode from 'vscode';
import { RalphError } from '../../base/errors';
import { count } from '../../base/text';
import type { Mergeable, MergeStop } from '../../engine/protocol';
import { realPath } from '../../workspace/files';
import { withoutTwins } from '../../workspace/twins';
import { signalOf } from '../cancellation';
import type { Folder } from '../folder';
import { confirm } from '../inputs';
import { offer, tell } from '../messages';
import { plainLabel } from '../plain';
import { offerSaveAll } from '../runs/saveAll';
import { assertIdle, editorClient, startRun } from '../runs/startRun';
import type { Command, Ralph } from './command';
import { showDiffs } from './diffs';
import { chooseFolder, isRow, pickOne, uriIn } from './targets';

function waitingIn(folder: Folder): Promise<Mergeable[]> {
  return folder.engine.mergeable(withoutTwins(folder.prds));
}

async function branchFrom(
  { folders }: Ralph,
  argument: unknown,
): Promise<{ folder: Folder; branch: Mergeable } | undefined> {
  const folder = await chooseFolder(folders, argument, (each) => each.hasUnmerged);
  const uri = uriIn(argument);
  const named = isRow(argument)
    ? argument.file
    : folder?.prds.find(({ path }) => uri && path === realPath(uri.fsPath));
  const waiting = folder
    ? (await waitingIn(folder)).filter(({ file }) => !named || file.path === named.path)
    : [];
  if (folder && waiting.length === 0) throw new RalphError('No branch waits for a merge.');
  const branch = await pickOne(waiting, 'Which branch?', (each) => ({
    label: plainLabel(each.branch),
    description: plainLabel(each.name),
  }));
  return folder && branch && { folder, branch };
}

export const merge: Command = async (ralph, argument) => {
  const { folder, branch } = (await branchFrom(ralph, argument)) ?? {};
  if (!folder || !branch) return;
  if (branch.awaitsReview)
    throw new RalphError(`${branch.branch} cannot be merged yet: ${branch.unfinished ?? ''}.`);
  const question = `${branch.branch} is not finished: ${branch.unfinished ?? ''}. Merge what it has?`;
  if (!branch.unfinished || (await confirm(question, 'Merge'))) await mergeIn(ralph, folder, [branch]);
};

export const mergeAll: Command = async (ralph, argument) => {
  const folder = await chooseFolder(ralph.folders, argument, (each) => each.hasUnmerged);
  if (!folder) return;
  const waiting = await waitingIn(folder);
  const finished = waiting.filter(({ unfinished }) => !unfinished);
  const reasons = waiting
    .map(({ branch, unfinished }) => (unfinished ? ` ${branch} is left out: ${unfinished}.` : ''))
    .join('');
  if (finished.length === 0) throw new RalphError(`No finished branch waits for a merge.${reasons}`);
  await mergeIn(ralph, folder, finished, reasons);
};

async function mergeIn(ralph: Ralph, folder: Folder, branches: Mergeable[], leftOut = ''): Promise<void> {
  assertIdle(folder);
  if (!(await offerSaveAll(ralph, folder))) return;
  const options = {
    location: vscode.ProgressLocation.Notification,
    title: `Merging and checking ${count(branches.length, 'branch', 'branches')}`,
    cancellable: true,
  };
  const stop = await vscode.window.withProgress(options, (_, token) =>
    folder.engine.merge(branches, editorClient(ralph, folder, signalOf(token))),
  );
  folder.sync();
  folder.reread();
  const news = `Merged ${count(branches.length, 'branch', 'branches')}`;
  if (stop) await offerFixes(ralph, folder, stop);
  else if (leftOut) void offer('showWarningMessage', `${news}.${leftOut}`);
  else tell(news);
}

function offerFixes(ralph: Ralph, folder: Folder, { at, kind, message }: MergeStop): Promise<unknown> {
  const buttons = [
    { title: 'Resolve in the Editor', run: () => resolveInEditor(folder, at.branch) },
    {
      title: 'Run It Again on Top',
      run: () => startRun(ralph, folder, { prds: [at.file.path], onOwnBranches: true, startsAfresh: true }),
    },
  ];
  return offer('showWarningMessage', message, ...(kind === 'blocked' ? [] : buttons));
}

async function resolveInEditor(folder: Folder, branch: string): Promise<void> {
  const [first] = await folder.engine.beginManualMerge(branch);
  await vscode.commands.executeCommand('workbench.view.scm');
  if (first) await vscode.window.showTextDocument(folder.uriOf(folder.pathOf(first)));
}

export const reviewBranch: Command = async (ralph, argument) => {
  const { folder, branch } = (await branchFrom(ralph, argument)) ?? {};
  if (!folder || !branch) return;
  await showDiffs(folder, branch.branch, await folder.engine.changesOn(branch.branch));
};

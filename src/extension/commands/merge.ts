/** Reviewing and merging the branches that wait. */
import * as vscode from 'vscode';
import { RalphError } from '../../base/errors';
import { count } from '../../base/text';
import { type Mergeable, mergeable } from '../../engine/operations/merge/branches';
import { mergeBranches, type MergeStop } from '../../engine/operations/merge/merge';
import { journalOf } from '../../engine/operations/steer';
import { withSession } from '../../engine/operations/withSession';
import { git } from '../../git/git';
import { changesIn } from '../../git/history';
import { beginMerge, unmergedPaths } from '../../git/merge';
import { withoutTwins } from '../../workspace/twins';
import { signalOf } from '../cancellation';
import type { Folder } from '../folder';
import { confirm } from '../inputs';
import { tell } from '../messages';
import { plainLabel, plainMessage } from '../plain';
import { offerSaveAll } from '../runs/saveAll';
import { assertIdle, startRun } from '../runs/startRun';
import type { Command, Ralph } from './command';
import { showDiffs } from './diffs';
import { chooseFolder, isRow, pickOne } from './targets';

async function waitingIn(folder: Folder): Promise<Mergeable[]> {
  return mergeable(folder.project, journalOf(folder.project), withoutTwins(folder.prds));
}

async function branchFrom(
  { folders }: Ralph,
  argument: unknown,
): Promise<{ folder: Folder; branch: Mergeable } | undefined> {
  const folder = await chooseFolder(folders, argument, (each) => each.hasUnmerged);
  const waiting = folder
    ? (await waitingIn(folder)).filter(({ file }) => !isRow(argument) || file.path === argument.file.path)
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
  const reasons = waiting.map(({ branch, unfinished = '' }) => ` On ${branch}, ${unfinished}.`).join('');
  if (finished.length === 0) throw new RalphError(`No finished branch waits for a merge.${reasons}`);
  await mergeIn(ralph, folder, finished);
};

async function mergeIn(ralph: Ralph, folder: Folder, branches: Mergeable[]): Promise<void> {
  assertIdle(folder);
  if (!(await offerSaveAll(ralph, folder))) return;
  const options = {
    location: vscode.ProgressLocation.Notification,
    title: `Merging and checking ${count(branches.length, 'branch', 'branches')}`,
    cancellable: true,
  };
  const stop = await vscode.window.withProgress(options, (_, token) =>
    withSession({ project: folder.project, signal: signalOf(token) }, (session) =>
      mergeBranches(session, branches),
    ),
  );
  folder.sync();
  folder.reread();
  if (stop) await offerWaysOut(ralph, folder, stop);
  else tell(`Merged ${count(branches.length, 'branch', 'branches')}`);
}

async function offerWaysOut(ralph: Ralph, folder: Folder, { at, kind, message }: MergeStop): Promise<void> {
  const choices = kind === 'blocked' ? [] : ['Resolve in the Editor', 'Run It Again on Top'];
  const choice = await vscode.window.showWarningMessage(plainMessage(message), ...choices);
  if (choice === 'Run It Again on Top')
    await startRun(ralph, folder, { prds: [at.file.path], onOwnBranches: true, startsAfresh: true });
  if (choice !== 'Resolve in the Editor') return;
  const { root } = folder.project;
  await beginMerge(root, at.branch);
  const [first] = await unmergedPaths(root);
  await vscode.commands.executeCommand('workbench.view.scm');
  if (first) await vscode.window.showTextDocument(folder.uriOf(folder.pathOf(first)));
}

export const reviewBranch: Command = async (ralph, argument) => {
  const { folder, branch } = (await branchFrom(ralph, argument)) ?? {};
  if (!folder || !branch) return;
  const { root } = folder.project;
  const to = await git(root, ['rev-parse', `refs/heads/${branch.branch}`]);
  const range = { from: await git(root, ['merge-base', 'HEAD', to]), to };
  await showDiffs(
    folder,
    branch.branch,
    (await changesIn(root, range)).map((change) => ({ ...change, ...range })),
  );
};

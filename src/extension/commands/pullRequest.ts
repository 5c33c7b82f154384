import * as vscode from 'vscode';
import { signalOf } from '../cancellation';
import { confirm } from '../inputs';
import { startInBackground, startRun } from '../runs/startRun';
import type { Command } from './command';
import { choosePrd } from './targets';

export const createPullRequest: Command = async ({ folders }, argument) => {
  const target = await choosePrd(folders, argument);
  if (!target) return;
  const { engine } = target.folder;
  const draft = await engine.draftPullRequest(target.file);
  const { branch, remote, madeFrom, base } = draft;
  const question = `${madeFrom ? `Make the branch ${branch}, push it` : `Push ${branch}`} to ${remote}, and open a pull request${base ? ` into ${base}` : ''}?`;
  const detail =
    madeFrom &&
    `The work is on ${madeFrom}, which others share. Ralph does not push it, and it stays as it is.`;
  if (!(await confirm(question, 'Push and Create', detail))) return;
  const address = await vscode.window.withProgress(
    { location: vscode.ProgressLocation.Notification, title: 'Creating the pull request', cancellable: true },
    (_, token) => engine.openPullRequest(target.file, draft, signalOf(token)),
  );
  if (
    /^https:/.test(address) &&
    (await vscode.window.showInformationMessage('The pull request is open.', 'View It'))
  )
    await vscode.env.openExternal(vscode.Uri.parse(address));
};

const WAYS = [
  {
    label: 'Sync Once',
    detail: 'Takes in new commits, conflicts, comments and failed checks, then pushes and replies',
    follows: false,
  },
  {
    label: 'Follow in the Background',
    detail: 'Repeats that until the pull request is merged or closed',
    follows: true,
  },
];

export const syncPullRequest: Command = async (ralph, argument) => {
  const target = await choosePrd(ralph.folders, argument);
  const way = target && (await vscode.window.showQuickPick(WAYS, { title: 'Sync Pull Request' }));
  if (!target || !way) return;
  const prds = [target.file.path];
  if (way.follows) await startInBackground(ralph, target.folder, { prds, sync: 'follow' });
  else await startRun(ralph, target.folder, { prds, sync: 'once' });
};

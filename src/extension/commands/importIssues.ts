import * as vscode from 'vscode';
import {
  fetchIssues,
  prdWithIssues,
  importIssues as propose,
  type IssueQuery,
} from '../../authoring/importIssues';
import { signalOf } from '../cancellation';
import { askText } from '../inputs';
import { applyProposal, inEditor, offerProposal } from '../proposals';
import type { Command } from './command';
import { chooseFolder } from './targets';

const WAYS: (vscode.QuickPickItem & { prompt: string; query(text: string): IssueQuery })[] = [
  {
    label: 'By Label',
    prompt: 'Which label? Put a comma between several.',
    query: (text) => ({ labels: text.split(/\s*,\s*/).filter(Boolean) }),
  },
  { label: 'By Milestone', prompt: 'Which milestone?', query: (milestone) => ({ milestone }) },
  {
    label: 'By Number',
    prompt: 'Which issues? For example: 12, 15',
    query: (text) => ({ numbers: text.split(/[\s,]+/).filter(Boolean) }),
  },
];

export const importGitHubIssues: Command = async ({ folders }, argument) => {
  const title = 'Import GitHub Issues';
  const folder = await chooseFolder(folders, argument);
  const way = folder && (await vscode.window.showQuickPick(WAYS, { title, ignoreFocusOut: true }));
  const text = way && (await askText(title, way.prompt));
  if (!folder || !way || !text) return;

  const issues = await vscode.window.withProgress(
    { location: vscode.ProgressLocation.Notification, title: 'Reading the issues', cancellable: true },
    (_, token) => fetchIssues(folder.project, way.query(text), signalOf(token)),
  );
  const known = prdWithIssues(folder.prds);
  const { proposal, message } = propose(
    folder.project,
    issues,
    known && (await inEditor(folder, known.path)),
    folder.prds,
  );
  if (!proposal) return void vscode.window.showInformationMessage(message);
  if (await offerProposal(proposal, `Add these issues to ${folder.nameOf(proposal.path)}?`))
    await applyProposal(folder, proposal);
};

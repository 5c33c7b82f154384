/** Asking an agent for a change, showing it, and applying it as one edit. */
import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import * as vscode from 'vscode';
import { type Proposal, rebased, textAfter, writeProposals } from '../authoring/proposal';
import type { ReadOnlyAgentRequest } from '../authoring/readOnlyAgent';
import { RalphError } from '../base/errors';
import { readText } from '../workspace/files';
import { type PrdFile, prdFrom, readPrd } from '../workspace/prdFile';
import { signalOf } from './cancellation';
import type { Command } from './commands/command';
import { workspaceEditOf } from './documents';
import type { Folder } from './folder';
import { plainLabel, plainMessage } from './plain';
import { userOverrides } from './settings';
import { tabsWith } from './tabs';
import { PROPOSAL_SCHEME, textUri } from './virtualDocuments';
import { uriIn } from './commands/targets';

/** The PRD with its unsaved edits. Without any, the file's own text, which the editor may have read with a loss. */
export async function inEditor(folder: Folder, path: string): Promise<PrdFile> {
  const document = await vscode.workspace.openTextDocument(folder.uriOf(path));
  return { path, prd: document.isDirty ? prdFrom(path, document.getText()) : readPrd(path) };
}

export function withAgentProgress<T>(
  folder: Folder,
  title: string,
  work: (request: ReadOnlyAgentRequest) => Promise<T>,
): Thenable<T> {
  return vscode.window.withProgress(
    { location: vscode.ProgressLocation.Notification, title: plainMessage(title), cancellable: true },
    (progress, token) =>
      work({
        project: folder.project,
        overrides: userOverrides(),
        signal: signalOf(token),
        onTool: (line) => progress.report({ message: plainMessage(plainLabel(line, 60)) }),
      }),
  );
}

/** The proposals that wait for a decision, by the address of their text. */
const waiting = new Map<string, (agrees: boolean) => void>();

/** Shows a diff, and says whether the user agrees. It waits for a button, or for its tab to be closed. */
export async function offerProposal(
  proposal: Proposal,
  question: string,
  action = 'Apply',
): Promise<boolean> {
  const name = basename(proposal.path);
  const before = textUri(name, proposal.before ?? '');
  const after = textUri(name, textAfter(proposal)).with({ scheme: PROPOSAL_SCHEME });
  const title = `${name} (${proposal.before === undefined ? 'proposed new file' : 'proposed'})`;
  await vscode.commands.executeCommand('vscode.diff', before, after, title, { preview: false });

  const tabs = (): vscode.Tab[] => tabsWith((uri) => uri.toString() === after.toString());
  let closing: vscode.Disposable | undefined;
  const decision = new Promise<boolean>((decide) => {
    waiting.set(after.toString(), decide);
    closing = vscode.window.tabGroups.onDidChangeTabs(
      ({ closed }) => closed.length > 0 && tabs().length === 0 && decide(false),
    );
  });
  // Only this kind of notification can be taken away again, and it has links in place of buttons.
  const argument = encodeURIComponent(JSON.stringify([after.toString()]))
    .replaceAll('(', '%28')
    .replaceAll(')', '%29');
  const links = `[${action}](command:ralph.acceptProposal?${argument}) · [Discard](command:ralph.discardProposal?${argument})`;
  const agrees = await vscode.window.withProgress(
    { location: vscode.ProgressLocation.Notification, title: `${plainMessage(question)} ${links}` },
    (progress) => {
      progress.report({ increment: 100 });
      return decision;
    },
  );
  closing?.dispose();
  waiting.delete(after.toString());
  await vscode.window.tabGroups.close(tabs());
  return agrees;
}

/** The buttons in a proposal's title bar. */
function decideProposal(agrees: boolean): Command {
  return (_, uri) => {
    const decide =
      waiting.get(String(uriIn(uri) ?? vscode.window.activeTextEditor?.document.uri)) ??
      (waiting.size === 1 && [...waiting.values()][0]);
    if (!decide)
      throw new RalphError('This proposal is from before the window was reloaded. Ask for it again.');
    decide(agrees);
  };
}

export const acceptProposal = decideProposal(true);
export const discardProposal = decideProposal(false);

/** One Undo takes it back. A file that was saved before is saved again. */
export async function applyProposal(folder: Folder, proposal: Proposal): Promise<void> {
  const uri = folder.uriOf(proposal.path);
  const opened = existsSync(proposal.path) && (await vscode.workspace.openTextDocument(uri));
  // A save would rewrite every byte that the editor has not read as it is: another encoding, or mixed line endings.
  const isOnDisk =
    !opened || (!opened.isDirty && readText(proposal.path)?.replace(/^\uFEFF/, '') !== opened.getText());
  if (isOnDisk) writeProposals([proposal]);
  const editor = await vscode.window.showTextDocument(uri, { preview: false });
  if (!isOnDisk) {
    const { document } = editor;
    const { isDirty } = document;
    // The editor's text has no BOM, and a proposal may have been made from the file on disk.
    const shift = proposal.before?.startsWith('\uFEFF') ? 1 : 0;
    const current = rebased(proposal, '\uFEFF'.repeat(shift) + document.getText());
    const edits = current.edits.map(({ span, text }) => ({
      text: text.replace(/^\uFEFF/, ''),
      span: { start: Math.max(0, span.start - shift), end: span.end - shift },
    }));
    if (!(await vscode.workspace.applyEdit(workspaceEditOf(document, edits))))
      throw new RalphError(`${basename(proposal.path)} could not be edited. Is it read-only?`);
    const start = document.positionAt(edits[0]?.span.start ?? 0);
    editor.revealRange(new vscode.Range(start, start), vscode.TextEditorRevealType.InCenter);
    if (!isDirty) await document.save();
  }
  await folder.search();
}

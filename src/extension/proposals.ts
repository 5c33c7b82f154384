/** Asking an agent for a change, showing it, and applying it as one edit. */
import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import * as vscode from 'vscode';
import { assertCurrent, type Proposal, textAfter, writeProposals } from '../authoring/proposal';
import type { ReadOnlyAgentRequest } from '../authoring/readOnlyAgent';
import { RalphError } from '../base/errors';
import { type PrdFile, prdFrom } from '../workspace/prdFile';
import { signalOf } from './cancellation';
import { workspaceEditOf } from './documents';
import type { Folder } from './folder';
import { plainLabel, plainMessage } from './plain';
import { userOverrides } from './settings';
import { tabsWith } from './tabs';
import { textUri } from './virtualDocuments';

/** The PRD as the editor has it, unsaved edits included. */
export async function inEditor(folder: Folder, path: string): Promise<PrdFile> {
  return {
    path,
    prd: prdFrom(path, (await vscode.workspace.openTextDocument(folder.uriOf(path))).getText()),
  };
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

/** Shows a diff, and says whether the user agrees. The question is not modal, so that they can read on. */
export async function offerProposal(
  proposal: Proposal,
  question: string,
  action = 'Apply',
): Promise<boolean> {
  const name = basename(proposal.path);
  const [before, after] = [textUri(name, proposal.before ?? ''), textUri(name, textAfter(proposal))];
  if (proposal.before === undefined) await vscode.window.showTextDocument(after);
  else await vscode.commands.executeCommand('vscode.diff', before, after, `${name} (proposed)`);
  const choice = await vscode.window.showWarningMessage(
    plainMessage(question),
    { title: action, agrees: true },
    { title: 'Discard', agrees: false },
  );
  await vscode.window.tabGroups.close(tabsWith((uri) => uri.toString() === after.toString()));
  return choice?.agrees === true;
}

/** One Undo takes it back. A file that was saved before is saved again. */
export async function applyProposal(folder: Folder, proposal: Proposal): Promise<void> {
  const uri = folder.uriOf(proposal.path);
  const isNew = !existsSync(proposal.path);
  if (isNew) writeProposals([proposal]);
  const editor = await vscode.window.showTextDocument(uri, { preview: false });
  if (!isNew) {
    const { document } = editor;
    const { isDirty } = document;
    // The editor's text has no BOM, and a proposal may have been made from the file on disk.
    const shift = proposal.before?.startsWith('\uFEFF') ? 1 : 0;
    assertCurrent(proposal, '\uFEFF'.repeat(shift) + document.getText());
    const edits = proposal.edits.map(({ span, text }) => ({
      text,
      span: { start: span.start - shift, end: span.end - shift },
    }));
    if (!(await vscode.workspace.applyEdit(workspaceEditOf(document, edits))))
      throw new RalphError(`${basename(proposal.path)} could not be edited. Is it read-only?`);
    const start = document.positionAt(edits[0]?.span.start ?? 0);
    editor.revealRange(new vscode.Range(start, start), vscode.TextEditorRevealType.InCenter);
    if (!isDirty) await document.save();
  }
  await folder.search();
}

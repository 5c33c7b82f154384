import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import {
  planConversions,
  questionBefore,
  SIDES,
  settleConflicts,
  writeConversion,
  type Side,
} from '../../authoring/convert';
import { insertAt, lineEnding } from '../../prd/text';
import { writeText } from '../../workspace/files';
import { freePrdPath, PRD_TEMPLATE } from '../../workspace/init';
import { IGNORE_COMMENT } from '../../workspace/locations';
import { rangeOf } from '../documents';
import { confirm } from '../inputs';
import { tell } from '../messages';
import { plainMessage } from '../plain';
import { applyProposal, inEditor } from '../proposals';
import { offerSaveAll } from '../runs/saveAll';
import type { Command } from './command';
import { chooseFolder, choosePrd } from './targets';
import { RunEnd } from '../../engine/protocol';

export const createPrd: Command = async ({ folders }, argument) => {
  const folder = await chooseFolder(folders, argument);
  if (!folder) return;
  const path = freePrdPath(folder.project);
  writeText(path, PRD_TEMPLATE);
  await folder.search();
  const document = await vscode.workspace.openTextDocument(folder.uriOf(path));
  const selection = rangeOf(document, {
    start: PRD_TEMPLATE.indexOf('['),
    end: PRD_TEMPLATE.indexOf(']') + 1,
  });
  await vscode.window.showTextDocument(document, { selection, preview: false });
};

export const refresh: Command = ({ folders }) => folders.search();

async function askSide(message: string): Promise<Side | undefined> {
  const choices = SIDES.map(({ side, label }) => ({ side, title: label }));
  const options = { modal: true, detail: plainMessage(message) };
  const choice = await vscode.window.showWarningMessage('Which side should count?', options, ...choices);
  if (!choice) throw new RunEnd('stopped', 'Cancelled.');
  return choice.side;
}

export const convert: Command = async (ralph, argument) => {
  const target = await choosePrd(ralph.folders, argument, ({ prd }) => prd.format === 'markdown');
  if (!target || !(await offerSaveAll(ralph, target.folder))) return;
  const { folder, file } = target;
  for (const conversion of planConversions(folder.project, [folder.include(file.path)], folder.prds)) {
    const question = questionBefore(folder.project, conversion);
    if (question && !(await confirm(question, 'Archive and Replace'))) return;
    const news = writeConversion(folder.project, await settleConflicts(conversion, askSide), folder.prds);
    await folder.search();
    await vscode.window.showTextDocument(folder.uriOf(conversion.to.path));
    if (news.length > 1) void vscode.window.showInformationMessage(plainMessage(news.toReversed().join(' ')));
    else tell(news.join());
  }
};

/** The mark travels with the file, so it also holds for the command line and for other people. */
export const ignorePrd: Command = async ({ folders }, argument) => {
  const { folder, file: saved } =
    (await choosePrd(folders, argument, ({ prd }) => prd.format === 'markdown')) ?? {};
  if (!folder || !saved) return;
  const {
    path,
    prd: { text },
  } = await inEditor(folder, saved.path);
  const eol = lineEnding(text);
  const comment = `${text.endsWith('\n') ? '' : eol}${eol}${IGNORE_COMMENT}${eol}`;
  await applyProposal(folder, { path, before: text, edits: [insertAt(text.length, comment)] });
};

/** Takes a page such as `docs/rules.md#duplicate-id`. */
export const openDocs: Command = ({ context }, page) => {
  const [, path = 'README.md', fragment] = /^(docs\/\w+\.md)(?:#(.*))?$/.exec(String(page)) ?? [];
  return vscode.commands.executeCommand(
    'markdown.showPreviewToSide',
    vscode.Uri.joinPath(context.extensionUri, path).with({ fragment }),
  );
};

export const getStarted: Command = async ({ context }) => {
  const walkthrough = `${context.extension.id}#getStarted`;
  // VS Code reads extensions' walkthroughs only once something has asked about one, and until then opens its own.
  await vscode.commands
    .executeCommand('welcome.markStepIncomplete', `${walkthrough}#none`)
    .then(undefined, () => undefined);
  await sleep(200);
  await vscode.commands.executeCommand('workbench.action.openWalkthrough', walkthrough);
};

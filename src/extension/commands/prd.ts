import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import { convertPrds } from '../../authoring/convert';
import { writeText } from '../../workspace/files';
import { freePrdPath, PRD_TEMPLATE } from '../../workspace/init';
import { rangeOf } from '../documents';
import { tell } from '../messages';
import { offerSaveAll } from '../runs/saveAll';
import type { Command } from './command';
import { chooseFolder, choosePrd } from './targets';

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

export const convert: Command = async (ralph, argument) => {
  const target = await choosePrd(ralph.folders, argument, ({ prd }) => prd.dialect !== 'json');
  if (!target || !(await offerSaveAll(ralph, target.folder))) return;
  const { folder, file } = target;
  for (const { to, archive } of convertPrds(folder.project, [folder.include(file.path)], folder.prds)) {
    await folder.search();
    await vscode.window.showTextDocument(folder.uriOf(to.path));
    if (archive) tell(`The earlier PRD is kept in ${folder.nameOf(archive)}`);
  }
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

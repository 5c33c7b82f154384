import * as vscode from 'vscode';
import { writeText } from '../../workspace/files';
import { freePrdPath, PRD_TEMPLATE } from '../../workspace/init';
import { rangeOf } from '../documents';
import type { Command } from './command';
import { folderFrom } from './targets';

export const createPrd: Command = async ({ folders }, argument) => {
  const folder = await folderFrom(folders, argument);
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

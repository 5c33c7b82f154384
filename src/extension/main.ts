import type * as vscode from 'vscode';
import { registerCommands } from './commands/register';
import { Comments } from './comments';
import { Folders } from './folders';
import { LazyLanguageClient } from './languageClient';
import { Reports } from './reports';
import { showQuestions } from './runs/questions';
import { offerRecovery } from './runs/recovery';
import { watchUnsavedPrds } from './runs/unsavedPrds';
import { publishContextKeys } from './views/contextKeys';
import { StatusBar } from './views/statusBar';
import { Terminals } from './views/terminals';
import { StoryTree } from './views/tree';
import { registerVirtualDocuments } from './virtualDocuments';

let shutDown: (() => Promise<unknown>) | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const folders = new Folders();
  const terminals = new Terminals(folders);
  const tree = new StoryTree(folders);
  const reports = new Reports(folders);
  const comments = new Comments(context.workspaceState);
  const languageClient = new LazyLanguageClient(context.asAbsolutePath('dist/server.js'), folders);
  shutDown = () =>
    Promise.all([
      languageClient.stop(),
      folders.closeDemo(),
      ...folders.all.map((folder) => folder.stopOwnRun()),
    ]);
  context.subscriptions.push(
    folders,
    terminals,
    languageClient,
    new StatusBar(folders),
    tree,
    reports,
    comments,
    publishContextKeys(folders),
    watchUnsavedPrds(folders),
    showQuestions(folders),
    registerVirtualDocuments(folders),
    offerRecovery(folders, context.workspaceState),
    ...registerCommands({ context, folders, terminals, tree, reports, comments }),
  );
}

export async function deactivate(): Promise<void> {
  await shutDown?.();
}

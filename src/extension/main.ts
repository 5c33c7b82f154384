import type * as vscode from 'vscode';
import { registerCommands } from './commands/register';
import { Folders } from './folders';
import { LazyLanguageClient } from './languageClient';
import { showQuestions } from './runs/questions';
import { offerRecovery } from './runs/recovery';
import { watchUnsavedPrds } from './runs/unsavedPrds';
import { watchUserEdits } from './runs/userEdits';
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
    publishContextKeys(folders),
    watchUserEdits(folders),
    watchUnsavedPrds(folders),
    showQuestions(folders),
    registerVirtualDocuments(folders),
    offerRecovery(folders, context.workspaceState),
    ...registerCommands({ context, folders, terminals, tree }),
  );
}

export async function deactivate(): Promise<void> {
  await shutDown?.();
}

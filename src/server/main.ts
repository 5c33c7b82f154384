/** The language server. `createConnection` reads `--node-ipc` or `--stdio` from the command line. */
import { createConnection, type ServerCapabilities, TextDocumentSyncKind } from 'vscode-languageserver/node';
import { codeActions } from './features/codeActions';
import { codeLens } from './features/codeLens';
import { completion } from './features/completion';
import { diagnostics } from './features/diagnostics';
import type { Feature } from './features/feature';
import { hover } from './features/hover';
import { navigation } from './features/navigation';
import { outline } from './features/outline';
import { PrdDocuments } from './prdDocuments';
import { Workspace } from './workspace';

const FEATURES: readonly Feature[] = [
  diagnostics,
  codeActions,
  outline,
  hover,
  completion,
  navigation,
  codeLens,
];

const connection = createConnection();
const workspace = new Workspace(connection);
const documents = new PrdDocuments(connection, workspace);

connection.onInitialize((params) => {
  workspace.initialize(params);
  return {
    serverInfo: { name: 'ralph' },
    capabilities: FEATURES.reduce<ServerCapabilities>(
      (all, feature) => ({ ...all, ...feature.capabilities }),
      {
        textDocumentSync: { openClose: true, change: TextDocumentSyncKind.Incremental, save: true },
        workspace: { workspaceFolders: { supported: true, changeNotifications: true } },
      },
    ),
  };
});

for (const feature of FEATURES) feature.register(connection, documents, workspace);
connection.listen();

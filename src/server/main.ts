/** The language server. `createConnection` reads `--node-ipc` or `--stdio` from the command line. */
import { createConnection, type ServerCapabilities, TextDocumentSyncKind } from 'vscode-languageserver/node';
import { codeActions } from './features/codeActions';
import { diagnostics } from './features/diagnostics';
import type { Feature } from './features/feature';
import { PrdDocuments } from './prdDocuments';
import { Workspace } from './workspace';

const FEATURES: readonly Feature[] = [diagnostics, codeActions];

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

for (const feature of FEATURES) feature.register(connection, documents);
connection.listen();

import type { Connection, ServerCapabilities } from 'vscode-languageserver/node';
import type { PrdDocuments } from '../prdDocuments';
import type { Workspace } from '../workspace';

/** One language feature. To add one, write its file here and list it in `main.ts`. */
export interface Feature {
  capabilities?: ServerCapabilities;
  register(connection: Connection, documents: PrdDocuments, workspace: Workspace): void;
}

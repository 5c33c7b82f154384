/** Drives the real language server over stdio, as an editor would. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { build } from 'esbuild';
import {
  type CodeAction,
  createMessageConnection,
  type Diagnostic,
  type InitializeResult,
  type MessageConnection,
  type PublishDiagnosticsParams,
  type Range,
  StreamMessageReader,
  StreamMessageWriter,
} from 'vscode-languageserver/node';
import { TextDocument } from 'vscode-languageserver-textdocument';

/** Bundles the server alone into `folder`, and returns the bundle's path. */
export async function bundleServer(folder: string): Promise<string> {
  const outfile = join(folder, 'server.js');
  const entry = fileURLToPath(new URL('../../src/server/main.ts', import.meta.url));
  await build({
    entryPoints: [entry],
    outfile,
    bundle: true,
    platform: 'node',
    mainFields: ['module', 'main'],
    loader: { '.md': 'text', '.py': 'text' },
  });
  return outfile;
}

export interface ClientOptions {
  /** Node's arguments, such as the bundle's path and `--stdio`. */
  args: string[];
  root: string;
  hasWorkspace?: boolean;
  prdLocations?: string[];
}

/** Documents are named by their path from the root, or by an `untitled:` URI. */
export class LspClient {
  private readonly documents = new Map<string, TextDocument>();
  private readonly published = new Map<string, Diagnostic[]>();

  private constructor(
    readonly connection: MessageConnection,
    private readonly root: string,
    private readonly exited: Promise<unknown>,
  ) {
    connection.onNotification('textDocument/publishDiagnostics', (params: PublishDiagnosticsParams) => {
      this.published.set(params.uri, params.diagnostics);
    });
    connection.listen();
  }

  static async start({ args, root, hasWorkspace = true, prdLocations }: ClientOptions): Promise<LspClient> {
    const server = spawn(process.execPath, args, {
      cwd: root,
      env: { HOME: root, PATH: '' },
      stdio: ['pipe', 'pipe', 'inherit'],
    });
    const connection = createMessageConnection(
      new StreamMessageReader(server.stdout),
      new StreamMessageWriter(server.stdin),
    );
    // Disposing rejects the pending requests, so a crash fails its test at once.
    const exited = once(server, 'exit').then(() => connection.dispose());
    const client = new LspClient(connection, root, exited);
    await connection.sendRequest<InitializeResult>('initialize', {
      processId: process.pid,
      rootUri: null,
      workspaceFolders: hasWorkspace ? [{ uri: pathToFileURL(root).href, name: 'root' }] : null,
      capabilities: { workspace: { workspaceFolders: true } },
      initializationOptions: { prdLocations, hasRalphCommands: true },
    });
    await client.notify('initialized', {});
    return client;
  }

  async stop(): Promise<void> {
    await this.connection.sendRequest('shutdown');
    await this.connection.sendNotification('exit');
    await this.exited;
  }

  uriOf(name: string): string {
    return name.startsWith('untitled:') ? name : pathToFileURL(join(this.root, name)).href;
  }

  textOf(name: string, range?: Range): string {
    return this.document(name).getText(range);
  }

  notify(method: string, params: object): Promise<void> {
    return this.connection.sendNotification(method, params);
  }

  open(name: string, text: string, languageId = /\.jsonc?$/.test(name) ? 'json' : 'markdown'): Promise<void> {
    const uri = this.uriOf(name);
    this.documents.set(name, TextDocument.create(uri, languageId, 1, text));
    return this.notify('textDocument/didOpen', { textDocument: { uri, languageId, version: 1, text } });
  }

  /** Replaces the first `old` with `text`, as one incremental change. */
  replace(name: string, old: string, text: string): Promise<void> {
    const document = this.document(name);
    const start = document.getText().indexOf(old);
    if (start < 0) throw new Error(`${name} does not contain ${old}`);
    const range = { start: document.positionAt(start), end: document.positionAt(start + old.length) };
    return this.change(name, [{ range, text }]);
  }

  apply(name: string, action: CodeAction): Promise<void> {
    const edits = action.edit?.changes?.[this.uriOf(name)] ?? [];
    return this.change(name, [{ text: TextDocument.applyEdits(this.document(name), edits) }]);
  }

  /** What the server last published for the document; undefined if it never did. */
  async diagnostics(name: string): Promise<Diagnostic[] | undefined> {
    // The server works in order, so any reply comes after the diagnostics of all earlier changes.
    const start = { line: 0, character: 0 };
    await this.codeActions(name, { start, end: start }, []);
    return this.published.get(this.uriOf(name));
  }

  codeActions(name: string, range: Range, only?: string[]): Promise<CodeAction[]> {
    return this.connection.sendRequest('textDocument/codeAction', {
      textDocument: { uri: this.uriOf(name) },
      range,
      context: { diagnostics: [], only },
    });
  }

  /** Asks about the place just after the first `text`. */
  ask<Result>(method: string, name: string, text = '', more: object = {}): Promise<Result> {
    const document = this.document(name);
    const position = document.positionAt(document.getText().indexOf(text) + text.length);
    return this.connection.sendRequest(`textDocument/${method}`, {
      textDocument: { uri: document.uri },
      position,
      ...more,
    });
  }

  private change(
    name: string,
    contentChanges: ({ range: Range; text: string } | { text: string })[],
  ): Promise<void> {
    const document = this.document(name);
    const { uri, version } = TextDocument.update(document, contentChanges, document.version + 1);
    return this.notify('textDocument/didChange', { textDocument: { uri, version }, contentChanges });
  }

  private document(name: string): TextDocument {
    const document = this.documents.get(name);
    if (!document) throw new Error(`${name} is not open`);
    return document;
  }
}

import * as vscode from 'vscode';
import type { LanguageClient } from 'vscode-languageclient/node';
import { realPath } from '../workspace/files';
import { isNamedLikePrd, isPrdByContent, locationOf, mentionsStories } from '../workspace/locations';
import { prdFrom } from '../workspace/prdFile';
import type { Folders } from './folders';
import { OpenProblems } from './openProblems';
import { prdLocations } from './settings';

const LANGUAGES = ['markdown', 'json', 'jsonc', 'yaml'];

/** Starts the language server when the first PRD is seen, so that other projects pay nothing for it. */
export class LazyLanguageClient implements vscode.Disposable {
  private client?: Promise<LanguageClient>;
  private readonly problems = new OpenProblems();
  private readonly disposables: Pick<vscode.Disposable, 'dispose'>[];

  constructor(
    private readonly serverPath: string,
    private readonly folders: Folders,
  ) {
    this.disposables = [
      this.problems,
      folders.onChange(() => {
        if (folders.all.some(({ prds }) => prds.length > 0)) this.start();
      }),
      vscode.workspace.onDidOpenTextDocument((document) => this.consider(document)),
      vscode.workspace.onDidChangeTextDocument(({ document }) => {
        if (!this.client) this.consider(document);
      }),
      vscode.workspace.onDidChangeConfiguration((change) => {
        if (!change.affectsConfiguration('ralph.prdLocations')) return;
        const settings = { ralph: { prdLocations: prdLocations() } };
        void this.client?.then((client) =>
          client.sendNotification('workspace/didChangeConfiguration', { settings }),
        );
      }),
    ];
    void folders
      .ready()
      .then(() => vscode.workspace.textDocuments.forEach((document) => this.consider(document)));
  }

  async stop(): Promise<void> {
    await (await this.client)?.stop();
  }

  dispose(): void {
    for (const each of this.disposables) each.dispose();
  }

  private consider(document: vscode.TextDocument): void {
    const { uri, languageId } = document;
    if (!LANGUAGES.includes(languageId) || !['file', 'untitled'].includes(uri.scheme)) return;
    const name = vscode.workspace.asRelativePath(uri, false);
    if (isNamedLikePrd(name)) {
      this.start();
      return;
    }
    const text = document.getText();
    const mayBePrd = mentionsStories(text) || /^#+ ?\[[ xX]?\]/m.test(text);
    if (!mayBePrd || locationOf(name, () => false) === 'excluded' || !isPrdByContent(prdFrom(name, text)))
      return;
    this.start();
    if (!document.isDirty) this.folders.containing(uri)?.include(realPath(uri.fsPath));
  }

  private start(): void {
    this.client ??= import('./startLanguageClient').then(({ startLanguageClient }) =>
      startLanguageClient(this.serverPath, LANGUAGES, this.problems),
    );
  }
}

/** The report in VS Code's Markdown preview. Its pages are on no disk, so an open one follows every change. */
import * as vscode from 'vscode';
import { RalphError } from '../base/errors';
import { tryParseJson } from '../base/json';
import { safeName } from '../base/text';
import type { StoryRef } from '../engine/protocol';
import { storyAt } from './commands/targets';
import { Folder } from './folder';
import { Folders } from './folders';
import { showError } from './messages';
import { tabsWith } from './tabs';

const SCHEME = 'ralph-report';
/** The preview runs no command. It does open files, and these have an editor that shows the story's diff instead. */
const CHANGES = { viewType: 'ralph.changes', extension: '.ralph-changes' };
const PREVIEW = 'vscode.markdown.preview.editor';
const REFRESH_MS = 500;

function pageName({ isDemo }: Folder): string {
  return isDemo ? 'Demo report.md' : 'Ralph report.md';
}

function encoded(value: unknown): string {
  return Buffer.from(JSON.stringify(value)).toString('base64url');
}

function decoded(text: string): unknown {
  return tryParseJson(Buffer.from(text, 'base64url').toString());
}

export class Reports implements vscode.Disposable {
  private readonly changes = new vscode.EventEmitter<vscode.FileChangeEvent[]>();
  private readonly disposables: Pick<vscode.Disposable, 'dispose'>[];
  private changedAt = Date.now();
  private timer?: NodeJS.Timeout;

  constructor(private readonly folders: Folders) {
    const refuse = (): never => {
      throw vscode.FileSystemError.NoPermissions();
    };
    const files: vscode.FileSystemProvider = {
      onDidChangeFile: this.changes.event,
      watch: () => new vscode.Disposable(() => undefined),
      stat: () => ({ type: vscode.FileType.File, ctime: 0, mtime: this.changedAt, size: 0 }),
      readFile: (uri) => this.read(uri),
      readDirectory: () => [],
      createDirectory: refuse,
      writeFile: refuse,
      delete: refuse,
      rename: refuse,
    };
    this.disposables = [
      this.changes,
      vscode.workspace.registerFileSystemProvider(SCHEME, files, { isReadonly: true, isCaseSensitive: true }),
      vscode.window.registerCustomEditorProvider(CHANGES.viewType, {
        openCustomDocument: (uri) => ({ uri, dispose: () => undefined }),
        resolveCustomEditor: ({ uri }) => void this.showChanges(uri),
      }),
      folders.onChange(() => (this.timer ??= setTimeout(() => this.refresh(), REFRESH_MS))),
    ];
  }

  dispose(): void {
    clearTimeout(this.timer);
    for (const each of this.disposables) each.dispose();
  }

  async show(folder: Folder): Promise<void> {
    if (!folder.run) throw new RalphError('Ralph has not run here yet, so there is nothing to report.');
    this.refresh();
    const path = `/${encoded(folder.project.root)}/${pageName(folder)}`;
    // The usual preview would turn into that of whichever Markdown file is opened next.
    await vscode.commands.executeCommand(
      'vscode.openWith',
      vscode.Uri.from({ scheme: SCHEME, path }),
      PREVIEW,
      { preview: false },
    );
  }

  tabsOf({ project }: Folder): vscode.Tab[] {
    return tabsWith(({ scheme, path }) => scheme === SCHEME && path.startsWith(`/${encoded(project.root)}/`));
  }

  private refresh(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    this.changedAt = Math.max(Date.now(), this.changedAt + 1);
    const open = vscode.workspace.textDocuments.filter(({ uri }) => uri.scheme === SCHEME);
    this.changes.fire(open.map(({ uri }) => ({ type: vscode.FileChangeType.Changed, uri })));
  }

  private async read(uri: vscode.Uri): Promise<Uint8Array> {
    await this.folders.ready();
    const [, root = '', ...path] = uri.path.split('/');
    const folder = this.folders.all.find(({ project }) => project.root === decoded(root));
    const page = await folder?.engine.reportPage(
      path.join('/'),
      (ref) => `${encoded(ref)}/${safeName(ref.story)}${CHANGES.extension}`,
    );
    if (!page) throw vscode.FileSystemError.FileNotFound(uri);
    return page;
  }

  private async showChanges(uri: vscode.Uri): Promise<void> {
    const [root, ref] = uri.path.split('/').slice(1).map(decoded) as [string, StoryRef];
    try {
      await this.folders.ready();
      await vscode.commands.executeCommand('ralph.showChanges', storyAt(this.folders, { root, ref }));
    } catch (error) {
      if (!(error instanceof RalphError)) throw error;
      void showError(error);
    }
    const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
    await vscode.window.tabGroups.close(
      tabs.filter(
        ({ input }) => input instanceof vscode.TabInputCustom && input.viewType === CHANGES.viewType,
      ),
    );
  }
}

import { rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import * as vscode from 'vscode';
import type { JournalEntry } from '../engine/protocol';
import { locationMatcher } from '../workspace/extraLocations';
import { isInside, realPath, relativePath } from '../workspace/files';
import { locationOf } from '../workspace/locations';
import { Folder } from './folder';
import { prdLocations } from './settings';

const SETTLE_MS = 60;

/** Runs a task once after a burst of calls. */
function coalesced(task: () => void): () => void {
  let timer: NodeJS.Timeout | undefined;
  return () => {
    timer ??= setTimeout(() => {
      timer = undefined;
      task();
    }, SETTLE_MS);
  };
}

/** Every folder of the workspace, kept current. All views listen here. */
export class Folders implements vscode.Disposable {
  all: Folder[] = [];
  private readonly changes = new vscode.EventEmitter<void>();
  private readonly events = new vscode.EventEmitter<{ folder: Folder; event: JournalEntry }>();
  private readonly output = new vscode.EventEmitter<{ folder: Folder; lines: string; prd?: string }>();
  readonly onChange = this.changes.event;
  readonly onEvent = this.events.event;
  readonly onOutput = this.output.event;
  private readonly announceChange = coalesced(() => this.changes.fire());
  private readonly searchSoon = coalesced(() => void this.search());
  private readonly disposables: vscode.Disposable[];

  constructor() {
    const watcher = vscode.workspace.createFileSystemWatcher('**/*.{md,json,jsonc,yaml,yml,MD,JSON}');
    this.disposables = [
      watcher,
      ...[watcher.onDidCreate, watcher.onDidChange, watcher.onDidDelete].map((on) =>
        on((uri) => this.onFile(uri)),
      ),
      vscode.workspace.onDidSaveTextDocument(({ uri }) => this.onFile(uri)),
      // The watcher reports a deleted or renamed folder, but not the files in it.
      vscode.workspace.onDidDeleteFiles(this.searchSoon),
      vscode.workspace.onDidRenameFiles(this.searchSoon),
      vscode.workspace.onDidChangeWorkspaceFolders(() => this.adoptWorkspace()),
      vscode.workspace.onDidChangeConfiguration((change) => {
        if (change.affectsConfiguration('ralph.prdLocations')) this.searchSoon();
      }),
    ];
    this.adoptWorkspace();
  }

  /** Two folders of one repository share its journal, and only the first reports on it. */
  get reporters(): Folder[] {
    return this.all.filter(
      (folder) => this.all.find(({ project }) => project.root === folder.project.root) === folder,
    );
  }

  async ready(): Promise<void> {
    await Promise.all(this.all.map((folder) => folder.ready));
  }

  async search(): Promise<void> {
    await Promise.all(this.all.map((folder) => folder.search()));
  }

  containing(uri: vscode.Uri): Folder | undefined {
    if (uri.scheme !== 'file') return undefined;
    const index = vscode.workspace.getWorkspaceFolder(uri)?.index;
    const own = this.all.find(({ workspaceFolder }) => workspaceFolder.index === index);
    return own ?? this.all.find(({ project }) => isInside(project.root, realPath(uri.fsPath)));
  }

  /** The demo shows in this window beside the workspace, so that it needs no reload and no trust of its own. */
  showDemo(root: string): Folder {
    void this.closeDemo();
    const demo = this.createFolder({ uri: vscode.Uri.file(root), name: 'demo', index: -1 }, true);
    this.all.push(demo);
    return demo;
  }

  async closeDemo(): Promise<void> {
    const demo = this.all.find(({ isDemo }) => isDemo);
    if (!demo) return;
    this.all = this.all.filter((folder) => folder !== demo);
    this.announceChange();
    await demo.stopOwnRun();
    demo.dispose();
    await rm(dirname(demo.workspaceFolder.uri.fsPath), { recursive: true, force: true, maxRetries: 3 });
  }

  dispose(): void {
    for (const each of [...this.disposables, ...this.all]) each.dispose();
  }

  private adoptWorkspace(): void {
    const wanted = vscode.workspace.workspaceFolders?.filter(({ uri }) => uri.scheme === 'file') ?? [];
    const known = new Map(this.all.map((folder) => [folder.workspaceFolder.uri.fsPath, folder]));
    this.all = wanted.map(
      (workspaceFolder) => known.get(workspaceFolder.uri.fsPath) ?? this.createFolder(workspaceFolder),
    );
    this.all.push(...[...known.values()].filter(({ isDemo }) => isDemo));
    for (const folder of known.values()) if (!this.all.includes(folder)) folder.dispose();
    this.announceChange();
  }

  private createFolder(workspaceFolder: vscode.WorkspaceFolder, isDemo = false): Folder {
    return new Folder(
      workspaceFolder,
      {
        onChange: this.announceChange,
        onEvent: (folder, event) => {
          if (this.reporters.includes(folder)) this.events.fire({ folder, event });
        },
        onOutput: (folder, lines, prd) => {
          if (this.reporters.includes(folder)) this.output.fire({ folder, lines, prd });
        },
      },
      isDemo,
    );
  }

  private onFile(uri: vscode.Uri): void {
    const folder = this.containing(uri);
    if (!folder) return;
    const path = realPath(uri.fsPath);
    const location = locationOf(relativePath(folder.project.folder, path), locationMatcher(prdLocations()));
    if (folder.prds.some((file) => file.path === path)) folder.reread();
    else if (location !== 'elsewhere' && location !== 'excluded') this.searchSoon();
    // Task Master notes its current tag there.
    else if (/\.taskmaster[\\/]state\.json$/.test(path)) this.searchSoon();
  }
}

import ansiEscapes from 'ansi-escapes';
import * as vscode from 'vscode';
import { Tail } from '../../process/output';
import { featureName } from '../../workspace/prdFile';
import type { Folder } from '../folder';
import type { Folders } from '../folders';

const CTRL_C = '\x03';
const BACKLOG = 200_000;

/** A terminal that shows a run. Closing it ends nothing, and showing it again brings back the text. */
class RunTerminal implements vscode.Disposable {
  private readonly writes = new vscode.EventEmitter<string>();
  private backlog = new Tail(BACKLOG);
  private terminal?: vscode.Terminal;
  private isOpen = false;
  private isDismissed = false;

  constructor(
    private readonly name: string,
    readonly folder: Folder,
  ) {}

  write(lines: string): void {
    const text = lines.replaceAll('\n', '\r\n');
    this.backlog.add(text);
    if (this.isOpen) this.writes.fire(text);
    else if (!this.isDismissed) this.create();
  }

  clear(): void {
    this.backlog = new Tail(BACKLOG);
    if (this.isOpen) this.writes.fire(ansiEscapes.clearTerminal);
  }

  show(): void {
    this.create().show(true);
  }

  dispose(): void {
    this.terminal?.dispose();
  }

  private create(): vscode.Terminal {
    const pty: vscode.Pseudoterminal = {
      onDidWrite: this.writes.event,
      open: () => {
        this.isOpen = true;
        this.writes.fire(this.backlog.text);
      },
      close: () => {
        this.terminal = undefined;
        this.isOpen = false;
        this.isDismissed = true;
      },
      handleInput: (keys) => {
        if (keys === CTRL_C && this.folder.isLive)
          void vscode.commands.executeCommand('ralph.stop', this.folder.workspaceFolder.uri);
      },
    };
    return (this.terminal ??= vscode.window.createTerminal({
      name: this.name,
      pty,
      iconPath: new vscode.ThemeIcon('sync'),
      isTransient: true,
    }));
  }
}

/** The Ralph terminal of each folder, and one for each PRD while several run at once. */
export class Terminals implements vscode.Disposable {
  private readonly terminals = new Map<string, RunTerminal>();
  private readonly listening: vscode.Disposable;

  constructor(private readonly folders: Folders) {
    this.listening = vscode.Disposable.from(
      folders.onOutput(({ folder, lines, prd }) => this.terminalFor(folder, prd).write(lines)),
      folders.onEvent(({ folder, event }) => {
        if (event.type === 'runStarted') this.prepareFor(folder, event.prds);
      }),
      folders.onChange(() => this.closeWhere(({ folder }) => !folders.all.includes(folder))),
    );
  }

  show(folder: Folder, prd?: string): void {
    this.terminalFor(folder, prd).show();
  }

  dispose(): void {
    for (const each of [this.listening, ...this.terminals.values()]) each.dispose();
  }

  /** A new run gets empty terminals, and those of finished runs go. */
  private prepareFor(folder: Folder, prds: readonly string[]): void {
    const wanted = [undefined, ...prds].map((prd) => this.terminalFor(folder, prd));
    for (const terminal of new Set(wanted)) terminal.clear();
    this.closeWhere((other) => !wanted.includes(other) && (!other.folder.isLive || other.folder === folder));
    // A run from a terminal has that terminal already.
    const isOwn = this.folders.all.some(
      ({ project, ownRun }) => ownRun && project.root === folder.project.root,
    );
    if (isOwn) this.show(folder, prds[0]);
  }

  private closeWhere(isSpent: (terminal: RunTerminal) => boolean): void {
    for (const [key, terminal] of this.terminals) {
      if (!isSpent(terminal)) continue;
      terminal.dispose();
      this.terminals.delete(key);
    }
  }

  private terminalFor(folder: Folder, prd: string | undefined): RunTerminal {
    const reporters = this.folders.all.filter(({ project }) => project.root === folder.project.root);
    const run = folder.run;
    const isOneOfSeveral = run && !run.end && run.start.prds.length > 1;
    const file = isOneOfSeveral && prd ? folder.prdNamed(prd) : undefined;
    const parts = [
      reporters.length < this.folders.all.length && reporters[0]?.workspaceFolder.name,
      file && featureName(file),
    ].filter(Boolean);
    const key = `${folder.project.root} ${file?.path ?? ''}`;
    const terminal =
      this.terminals.get(key) ??
      new RunTerminal(parts.length > 0 ? `Ralph: ${parts.join(' ')}` : 'Ralph', folder);
    this.terminals.set(key, terminal);
    return terminal;
  }
}

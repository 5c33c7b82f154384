import * as vscode from 'vscode';
import { plainText } from '../../base/terminalText';
import { type RunPhase } from '../../engine/present';
import type { Folder } from '../folder';
import type { Folders } from '../folders';
import { plainLabel } from '../plain';

const ICONS: Record<RunPhase, string> = {
  Running: 'sync~spin',
  Paused: 'debug-pause',
  Waiting: 'watch',
  Completed: 'check',
  Error: 'error',
  Stopped: 'circle-slash',
};

const PRIORITY = 10;

/** How the run stands, with Pause and Stop beside it. */
export class StatusBar implements vscode.Disposable {
  private readonly items = ['Run', 'Pause', 'Stop'].map((name, index) => {
    const item = vscode.window.createStatusBarItem(
      `ralph.${name.toLowerCase()}`,
      vscode.StatusBarAlignment.Left,
      PRIORITY - index / 100,
    );
    item.name = `Ralph: ${name}`;
    return item;
  }) as [vscode.StatusBarItem, vscode.StatusBarItem, vscode.StatusBarItem];
  private readonly listening: vscode.Disposable;
  private clock?: NodeJS.Timeout;

  constructor(private readonly folders: Folders) {
    this.listening = folders.onChange(() => this.draw());
  }

  dispose(): void {
    clearTimeout(this.clock);
    for (const each of [this.listening, ...this.items]) each.dispose();
  }

  private draw(): void {
    clearTimeout(this.clock);
    const { all } = this.folders;
    const startOf = (folder: Folder): string => folder.run?.start.time ?? '';
    // Last week's run is no news.
    const seen = all
      .filter(({ hasSeenRun }) => hasSeenRun)
      .sort((a, b) => Number(b.isLive) - Number(a.isLive) || startOf(b).localeCompare(startOf(a)));
    const [folder] = seen;
    const status = folder?.status;
    const [main, pause, stop] = this.items;
    if (!folder || !status) {
      for (const item of this.items) item.hide();
      return;
    }
    if (!folder.isLive) for (const item of [pause, stop]) item.hide();

    const background = folder.isLive ? new vscode.ThemeColor('statusBarItem.warningBackground') : undefined;
    const show = (item: vscode.StatusBarItem, text: string, label: string, command: string): void => {
      Object.assign(item, { text, tooltip: label, backgroundColor: background });
      item.accessibilityInformation = { label: label.replace(/[▰▱]/g, ''), role: 'button' };
      // A new command object on every tick would be a new registration too.
      item.command = `ralph.${command}`;
      item.show();
    };
    const others = new Set(seen.filter(({ isLive }) => isLive).map(({ project }) => project.root)).size - 1;
    const line = plainLabel(status.line) + (others > 0 ? ` · ${others} more running` : '');
    show(
      main,
      `$(${ICONS[status.phase]}) ${line}`,
      `Ralph: ${status.phase}. ${plainText(status.detail)}`,
      folder.isLive || folder.engine.openQuestions.length > 0 ? 'showTerminal' : 'showReport',
    );
    if (!folder.isLive) return;
    const isHalted = status.phase !== 'Running' || folder.run?.isPaused === true;
    show(
      pause,
      isHalted ? '$(debug-continue)' : '$(debug-pause)',
      isHalted ? 'Resume the run' : 'Pause the run after this attempt',
      isHalted ? 'resume' : 'pause',
    );
    show(stop, '$(debug-stop)', 'Stop the run', 'stop');
    this.clock = setTimeout(() => this.draw(), 1000);
  }
}

import * as vscode from 'vscode';
import { tabsWith } from './tabs';

type Publish = (uri: vscode.Uri, diagnostics: vscode.Diagnostic[]) => void;

/**
 * Shows a PRD's problems only while it has a tab. VS Code keeps a document that an extension has opened for
 * minutes after that, even one whose file is gone.
 */
export class OpenProblems implements vscode.Disposable {
  private readonly latest = new Map<string, () => void>();
  private readonly listening = vscode.window.tabGroups.onDidChangeTabs(() => {
    for (const publishAgain of this.latest.values()) publishAgain();
  });

  take(uri: vscode.Uri, diagnostics: vscode.Diagnostic[], publish: Publish): void {
    const key = uri.toString();
    let wasShown: boolean | undefined;
    const update = (): void => {
      const isShown = tabsWith((each) => each.toString() === key).length > 0;
      if (isShown !== wasShown) publish(uri, isShown ? diagnostics : []);
      wasShown = isShown;
    };
    if (diagnostics.length > 0) this.latest.set(key, update);
    else this.latest.delete(key);
    update();
  }

  dispose(): void {
    this.listening.dispose();
  }
}

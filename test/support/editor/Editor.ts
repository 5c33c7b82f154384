import { unlessSystemError } from '../../../src/base/errors';
import type { Locator, Page } from 'playwright-core';
import type { Driver, HostAction } from './Driver';
import { retry as retryFor } from './retry';

export const ACTION_TIMEOUT_MS = 30_000;

/** VS Code delays a tree's refresh by 200 ms, and then fetches the rows. */
const TREE_REFRESH_MS = 600;

const TREE_ROWS = '.part.sidebar .monaco-list-row:visible';
const QUICK_INPUT = '.quick-input-widget:visible';
const NOTIFICATIONS = '.notification-list-item:visible';
const DIALOG = '.monaco-dialog-box';

const retry = (step: () => Promise<void>): Promise<void> => retryFor(step, ACTION_TIMEOUT_MS);
const singleSpaced = (text: string): string => text.replace(/\s+/g, ' ').trim();

/** Lists recycle their elements, so the DOM's order is not the order on screen. */
async function labelsFromTop(rows: Locator, labelSelector: string): Promise<string[]> {
  const labels = await rows.evaluateAll(
    (elements, selector) =>
      elements
        .sort((a, b) => a.getBoundingClientRect().top - b.getBoundingClientRect().top)
        .map((row) => [...row.querySelectorAll(selector)].map((part) => part.textContent).join(' ')),
    labelSelector,
  );
  return labels.map(singleSpaced);
}

/**
 * One editor window. Actions wait for their target. Readers report what is on screen at that
 * moment, so assert on them with `expect.poll`.
 */
export class Editor {
  constructor(
    readonly page: Page,
    private readonly driver: Driver,
    /** Ends what `openEditor` started, and deletes the profile. */
    readonly close: () => Promise<void>,
  ) {}

  /** The argument and the result travel as JSON. */
  evaluate<Result, Argument = undefined>(
    action: HostAction<Result, Argument>,
    argument?: Argument,
  ): Promise<Result> {
    return this.driver.evaluate(action, argument);
  }

  /** Picks the command with exactly this title from the palette. Does not wait for it to finish. */
  async runCommand(title: string): Promise<void> {
    const command = this.quickPickRows().filter({ has: this.page.getByText(title, { exact: true }) });
    // The palette lists commands once, so one that is about to be enabled needs another opening.
    await retry(async () => {
      await this.evaluate((vscode, query) => {
        return vscode.commands.executeCommand('workbench.action.quickOpen', query);
      }, `>${title}`);
      try {
        await command.first().waitFor({ timeout: 3000 });
      } catch (error) {
        await this.evaluate((vscode) => vscode.commands.executeCommand('workbench.action.closeQuickOpen'));
        throw error;
      }
    });
    await command.first().click();
  }

  /** The path is relative to the first workspace folder. */
  async openFile(relativePath: string): Promise<void> {
    await this.evaluate(async (vscode, path) => {
      const folder = vscode.workspace.workspaceFolders?.[0];
      if (!folder) throw new Error('No folder is open.');
      const { document } = await vscode.window.showTextDocument(vscode.Uri.joinPath(folder.uri, path), {
        preview: false,
      });
      // The editor may still hold an earlier file of this name, until its watcher reports the new one.
      if (!document.isDirty) await vscode.commands.executeCommand('workbench.action.files.revert');
    }, relativePath);
  }

  async statusBarText(): Promise<string> {
    return singleSpaced(await this.page.locator('.part.statusbar').innerText());
  }

  /** Each visible row of the side bar, as its label and then its description. */
  treeRows(): Promise<string[]> {
    return labelsFromTop(this.page.locator(TREE_ROWS), '.label-name, .label-description');
  }

  async clickTreeRow(text: string): Promise<void> {
    await this.treeRow(text).locator('.label-name').click();
  }

  async clickInlineAction(rowText: string, actionLabel: string): Promise<void> {
    const row = this.treeRow(rowText);
    const action = row.getByRole('button', { name: actionLabel }).first();
    // A click during a refresh comes without its row, and Ralph then asks which story is meant.
    await this.page.waitForTimeout(TREE_REFRESH_MS);
    // The buttons show only under the pointer, and a refresh can move the row away from it.
    await retry(async () => {
      // Closes the tooltip of the row that the pointer was resting on.
      await this.page.mouse.move(0, 0);
      await row.hover({ timeout: 2000 });
      await action.waitFor({ timeout: 1000 });
    });
    await action.click();
  }

  /** The lines in the visible terminal's viewport; empty when no terminal shows. */
  async terminalText(): Promise<string> {
    const lines = await this.page.locator('.xterm-rows:visible > div').allTextContents();
    return lines
      .map((line) => line.replaceAll('\u00a0', ' ').trimEnd())
      .join('\n')
      .trimEnd();
  }

  /** The messages of the visible notifications, and of the modal dialog if one is open. */
  async notifications(): Promise<string[]> {
    const selector = `${NOTIFICATIONS} .notification-list-item-message, ${DIALOG} .dialog-message-container`;
    return (await this.page.locator(selector).allInnerTexts()).map(singleSpaced);
  }

  /** Clicks a button of the modal dialog or, when there is none, of a notification. */
  async clickButton(label: string): Promise<void> {
    const owners = this.page.locator(`${DIALOG}, body:not(:has(${DIALOG})) ${NOTIFICATIONS}`);
    const buttons = owners.locator('.monaco-button, .notification-list-item-message a');
    await buttons.getByText(label, { exact: true }).first().click();
  }

  /** Answers the questions before an agent's first run with their defaults. */
  async agreeToRun(): Promise<void> {
    await this.clickButton('Run');
    await this.pick('Report Proof');
  }

  /** The labels in the open quick pick, without their descriptions. */
  quickPickItems(): Promise<string[]> {
    return labelsFromTop(this.quickPickRows(), '.quick-input-list-row:first-child .label-name');
  }

  /** Picks the item with this label, or else the first whose label contains it. */
  async pick(label: string): Promise<void> {
    const partial = this.quickPickRows().locator('.label-name', { hasText: label });
    await partial.first().waitFor();
    const exact = partial.getByText(label, { exact: true });
    await ((await exact.count()) > 0 ? exact : partial).first().click();
  }

  /** Fills the input box or quick pick and presses Enter. */
  async typeInput(text: string): Promise<void> {
    const input = this.page.locator(`${QUICK_INPUT} .quick-input-box input`);
    await input.fill(text);
    await input.press('Enter');
  }

  /** Reloads the window and waits for its new extension host. */
  async reload(): Promise<void> {
    await this.driver.waitUntilListening();
    const loaded = this.page.waitForEvent('load', { timeout: 60_000 });
    await this.evaluate((vscode) => {
      // Deferred so that this call is answered before its host ends.
      setTimeout(() => void vscode.commands.executeCommand('workbench.action.reloadWindow'));
    });
    this.driver.forgetHost();
    await loaded;
    await this.driver.waitUntilListening();
  }

  /** Closes the window, ends its extension host at once, and opens the folder again. */
  async reopen(whileClosed: () => Promise<unknown>): Promise<void> {
    const [url, host] = [this.page.url(), await this.evaluate(() => process.pid)];
    // A desktop window cannot be left and entered again.
    if (!url.startsWith('http')) return whileClosed().then(() => this.reload());
    await this.page.goto('about:blank');
    unlessSystemError(() => process.kill(host, 'SIGKILL'));
    this.driver.forgetHost();
    await whileClosed();
    await this.page.goto(url, { timeout: 90_000 });
    await this.driver.waitUntilListening();
  }

  async screenshot(path: string): Promise<void> {
    await this.page.screenshot({ path });
  }

  private treeRow(text: string): Locator {
    return this.page.locator(TREE_ROWS, { hasText: text }).first();
  }

  private quickPickRows(): Locator {
    return this.page.locator(`${QUICK_INPUT} .quick-input-list .monaco-list-row:visible`);
  }
}

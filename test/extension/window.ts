import { execFileSync, spawn } from 'node:child_process';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect, onTestFinished } from 'vitest';
import { type Editor, type EditorOptions, openEditor } from '../support/editor';
import { CLI, onPseudoterminal } from '../support/sandbox';

/** A window on a repository that each scenario fills anew, since a start takes many seconds. */
export class Window {
  readonly scratch = realpathSync(mkdtempSync(join(tmpdir(), 'ralph-editor-')));
  readonly root = join(this.scratch, 'project');
  readonly bin = join(this.scratch, 'bin');
  readonly env = { PATH: '/usr/bin:/bin', HOME: this.scratch };
  editor!: Editor;

  git(...args: string[]) {
    return execFileSync('git', args, { cwd: this.root, env: this.env, encoding: 'utf8' }).trimEnd();
  }

  write(path: string, text: string) {
    mkdirSync(dirname(join(this.root, path)), { recursive: true });
    writeFileSync(join(this.root, path), text);
  }

  read = (path: string) => readFileSync(join(this.root, path), 'utf8');
  remove = (path: string) => rmSync(join(this.root, path), { recursive: true });
  exists = (path: string) => existsSync(join(this.root, path));

  /** Agents leave marks in `$SCRATCH`, and wait there with `gate NAME` until a test opens it. */
  agent(script: string) {
    const prelude = `SCRATCH='${this.scratch}'\ngate() { touch "$SCRATCH/at-$1"; until [ -e "$SCRATCH/go-$1" ]; do sleep 0.05; done; }\n`;
    writeFileSync(join(this.scratch, 'agent.sh'), prelude + script);
  }

  reached = (gate: string) => expect.poll(() => existsSync(join(this.scratch, `at-${gate}`))).toBe(true);
  open = (gate: string) => writeFileSync(join(this.scratch, `go-${gate}`), '');
  mark = (name: string) => readFileSync(join(this.scratch, name), 'utf8');

  /** Replaces every file of the project and commits, with the scripted agent in its config. */
  async project(files: Record<string, string>, config: object = {}) {
    await this.closeEditors();
    this.git('switch', '-qf', 'main');
    this.git('rm', '-rqf', '--ignore-unmatch', '.');
    this.git('clean', '-fdxq');
    const agentCommand = `sh ${join(this.scratch, 'agent.sh')}`;
    const all = { '.ralph/config.json': JSON.stringify({ agentCommand, ...config }), ...files };
    for (const [path, text] of Object.entries(all)) this.write(path, text);
    this.git('add', '-A');
    this.git('commit', '-qm', 'Start', '--allow-empty');
    await this.command('ralph.refresh');
  }

  /** Runs `ralph` beside the editor, as a terminal would. */
  ralph(...args: string[]) {
    const child = spawn(process.execPath, [CLI, ...args], { cwd: this.root, env: this.env, stdio: 'ignore' });
    onTestFinished(() => void child.kill('SIGKILL'));
    return child;
  }

  /** The same on a pseudoterminal, where it asks its questions. */
  ralphInTerminal(...args: string[]) {
    const child = spawn('script', onPseudoterminal(args), {
      cwd: this.root,
      env: { ...this.env, SHELL: '/bin/sh' },
      stdio: ['pipe', 'ignore', 'ignore'],
    });
    onTestFinished(() => void child.kill('SIGKILL'));
    return child;
  }

  /** The text of the Markdown preview, which is two frames deep. */
  preview = () =>
    this.editor.page
      .frameLocator('iframe.webview.ready:visible')
      .frameLocator('#active-frame')
      .locator('body');

  /** Starts a command without waiting for what it may ask. */
  start(id: string, ...args: unknown[]) {
    return this.editor.evaluate(
      (vscode, call) => void vscode.commands.executeCommand(call.id, ...call.args),
      { id, args },
    );
  }

  command(id: string, ...args: unknown[]) {
    return this.editor.evaluate(
      async (vscode, call) => void (await vscode.commands.executeCommand(call.id, ...call.args)),
      { id, args },
    );
  }

  /** Answers the input box that asks this. */
  async type(prompt: string, text: string) {
    await expect.poll(() => this.editor.page.locator('.quick-input-widget').innerText()).toContain(prompt);
    await this.editor.typeInput(text);
  }

  /** Types at the end of the active editor. */
  append(text: string) {
    return this.editor.evaluate((vscode, added) => {
      const active = vscode.window.activeTextEditor!;
      return active.edit((edit) => edit.insert(active.document.positionAt(1e9), added));
    }, text);
  }

  activeText = () => this.editor.evaluate((vscode) => vscode.window.activeTextEditor?.document.getText());
  activeTab = () => this.editor.evaluate((vscode) => vscode.window.tabGroups.activeTabGroup.activeTab?.label);
  tabs = () =>
    this.editor.evaluate((vscode) =>
      vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs.map(({ label }) => label)),
    );
  terminals = () => this.editor.evaluate((vscode) => vscode.window.terminals.map(({ name }) => name));
  status = () => this.editor.statusBarText();
  tree = async () => (await this.editor.treeRows()).join('\n');
  messages = async () => (await this.editor.notifications()).join('\n');
  subjects = (amount: number) => this.git('log', `-${amount}`, '--format=%s').split('\n');

  /** The rules that Ralph reports in the active editor. */
  rules = () =>
    this.editor.evaluate((vscode) =>
      vscode.languages
        .getDiagnostics(vscode.window.activeTextEditor!.document.uri)
        .filter(({ source }) => source === 'ralph')
        .map(({ code }) => (typeof code === 'object' ? code.value : code))
        .sort(),
    );

  /** Waits until the run is over and has let go of the checkout. */
  async ended(status: string) {
    await expect.poll(this.status).toContain(status);
    await expect.poll(() => execFileSync('ls', [join(this.root, '.git/ralph/main/locks')]).length).toBe(0);
  }

  /** SCREENSHOTS names a folder for pictures. */
  async shot(name: string) {
    const folder = process.env.SCREENSHOTS;
    if (folder) await this.editor.screenshot(join(folder, `${name.replace(/\W+/g, '-').slice(0, 50)}.png`));
  }

  async closeEditors() {
    await this.editor.evaluate(async (vscode) => {
      for (const document of vscode.workspace.textDocuments.filter(({ isDirty }) => isDirty)) {
        await vscode.window.showTextDocument(document);
        await vscode.commands.executeCommand('workbench.action.revertAndCloseActiveEditor');
      }
      await vscode.commands.executeCommand('workbench.action.closeAllEditors');
      await vscode.commands.executeCommand('notifications.clearAll');
    });
  }
}

type Options = Partial<EditorOptions>;

/** Opens a window for the enclosing `describe`.  */
export function useWindow(options: (window: Window) => Options | Promise<Options> = () => ({})) {
  const window = new Window();
  beforeAll(async () => {
    for (const folder of [window.root, window.bin]) mkdirSync(folder);
    window.git('init', '-qb', 'main');
    window.git('config', 'user.name', 'Test');
    window.git('config', 'user.email', 'test@example.com');
    window.git('commit', '-qm', 'Empty', '--allow-empty');
    window.editor = await openEditor({
      folder: window.root,
      path: [window.bin],
      ...(await options(window)),
    } as EditorOptions);
    await window.command('workbench.view.extension.ralph');
  });
  afterEach(async ({ task }) => {
    await window.shot(task.name);
    if (task.result?.state !== 'fail') return;
    // An open dialog or a run would fail every later scenario too.
    await window.editor.page.keyboard.press('Escape');
    await window.editor.page.keyboard.press('Escape');
    await window.start('ralph.stop');
  });
  afterAll(async () => {
    await window.editor?.close();
    rmSync(window.scratch, { recursive: true, force: true, maxRetries: 5 });
  });
  return window;
}

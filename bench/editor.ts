import { type Editor, openEditor } from '../test/support/editor';
import { GIGABYTE_LINE, GIGABYTE_OF_LINES } from './loop';
import { median, ms, report, timed } from './measure';
import { markdownPrd } from './prds';
import { BenchProject, INSTANT_AGENT, storiesPrd } from './project';

/** The packaged extension in a real editor. */
export async function editor(): Promise<void> {
  const project = new BenchProject({ 'prd.md': storiesPrd(2), 'tasks/prd-large.md': markdownPrd(50) }, 1000);
  const window = await openEditor({
    folder: project.root,
    env: { GIT_CONFIG_GLOBAL: `${project.home}/.gitconfig` },
  });
  try {
    await activation(window);
    await floods(window, project);
  } finally {
    await window.close();
    project.remove();
  }
}

/** As the editor's own list of running extensions gives it: loading the code, and `activate`. */
export async function activationTime(window: Editor): Promise<number> {
  await window.evaluate((vscode) => vscode.commands.executeCommand('workbench.action.showRuntimeExtensions'));
  const row = window.page.locator('.runtime-extensions-editor .monaco-list-row', { hasText: 'Ralph' });
  return Number(/(\d+)ms/.exec(await row.locator('.activation-time').first().innerText())?.[1]);
}

async function activation(window: Editor): Promise<void> {
  const times: number[] = [];
  for (let round = 0; round < 9; round++) {
    if (round > 0) await window.reload();
    times.push(await activationTime(window));
  }
  report(`Activation (${times.join(', ')})`, median(times), ' ms', { atMost: 100 });
}

/** While the agent floods the terminal, how long the editor takes to answer through its extension host. */
async function floods(window: Editor, project: BenchProject): Promise<void> {
  const agentCommand = `${INSTANT_AGENT}; if [ $RALPH_STORY_ID = US-1 ]; then ${GIGABYTE_OF_LINES}; else ${GIGABYTE_LINE}; fi`;
  project.write('.ralph/config.json', JSON.stringify({ agentCommand }));
  await window.evaluate(
    (vscode, path) => void vscode.commands.executeCommand('ralph.runLoop', path),
    `${project.root}/prd.md`,
  );
  await window.agreeToRun();
  const times: number[] = [];
  while (!/Completed|Error/.test(await window.statusBarText())) {
    times.push(
      await timed(() =>
        window.evaluate((vscode) => vscode.commands.executeCommand('setContext', 'bench', 1)),
      ),
    );
  }
  if (!(await window.statusBarText()).includes('2/2')) throw new Error('The run did not finish.');
  report(
    `Slowest of ${times.length} round trips during 2 GB of output (median ${ms(median(times))})`,
    Math.max(...times),
    ' ms',
    { atMost: 1000 },
  );
}

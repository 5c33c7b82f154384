/** Takes the README's pictures of the packaged extension in a real editor, on the example project. */
import { cpSync, readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { BenchProject } from '../bench/project';
import { openEditor } from '../test/support/editor';

const project = new BenchProject({}, 1);
cpSync('examples/recipes', project.root, { recursive: true });
// The last story waits for a file, so that the run can be seen at work.
const agentCommand = `node ${resolve('examples/scripted-agent.mjs')}; [ $RALPH_STORY_ID != US-003 ] || until [ -e ../go ]; do sleep 0.1; done`;
project.write('.ralph/config.json', JSON.stringify({ agentCommand }));
project.shell('git rm -rq src/0 && git add -A && git commit -qm "Start the recipe book"');

const editor = await openEditor({
  folder: project.root,
  env: { GIT_CONFIG_GLOBAL: `${project.home}/.gitconfig` },
  settings: {
    'workbench.colorTheme': 'Default Dark Modern',
    'editor.minimap.enabled': false,
    'breadcrumbs.enabled': false,
    'editor.stickyScroll.enabled': false,
    'editor.occurrencesHighlight': 'off',
  },
});
const { page } = editor;
const command = (id: string): Promise<void> =>
  editor.evaluate((vscode, name) => void vscode.commands.executeCommand(name), id);

function showSecondStory(): Promise<unknown> {
  return editor.evaluate((vscode) =>
    vscode.commands.executeCommand('revealLine', { lineNumber: 15, at: 'top' }),
  );
}

/** Wide enough for each story's level of proof. */
async function widenSideBar(): Promise<void> {
  const { x = 0, width = 0 } = (await page.locator('.part.sidebar').boundingBox()) ?? {};
  await page.mouse.move(x + width, 300);
  await page.mouse.down();
  await page.mouse.move(425, 300);
  await page.mouse.up();
  await page.mouse.move(200, 500);
}

async function shot(name: string): Promise<void> {
  await page.waitForTimeout(1500);
  await editor.screenshot(`docs/images/${name}.png`);
}

try {
  await page.setViewportSize({ width: 1200, height: 720 });
  await command('workbench.view.extension.ralph');
  const prd = readFileSync('examples/recipes/prd.md', 'utf8');
  project.write(
    'prd.md',
    prd.replace('### [ ] US-002:', '## [] US002 -').replace('US-001, US-002', 'US-001, US-022'),
  );
  await editor.openFile('prd.md');
  await command('workbench.actions.view.problems');
  await page.locator('.markers-panel').getByText('unknown-dependency').waitFor();
  await showSecondStory();
  await page.locator('.view-line').getByText('US002').click();
  await page.keyboard.press('ControlOrMeta+.');
  await shot('writing');
  await page.keyboard.press('Escape');

  project.write('prd.md', prd);
  await command('ralph.runLoop');
  await editor.clickButton('Run');
  await page.locator('.part.statusbar').getByText('US-003').waitFor();
  await widenSideBar();
  await showSecondStory();
  await shot('running');

  project.write('../go', '');
  await editor.clickButton('Show Report');
  await command('workbench.action.closePanel');
  await command('workbench.action.closeSidebar');

  await page.waitForTimeout(2000);
  await shot('report');
} finally {
  await editor.close();
  project.remove();
}

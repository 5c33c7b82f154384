/** Takes the README's pictures of the packaged extension in a real editor, on the example project. */
import { cpSync, readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { BenchProject } from '../bench/project';
import { openEditor } from '../test/support/editor';

const project = new BenchProject({}, 1);
cpSync('examples/recipes', project.root, { recursive: true });
// The last story waits for a file, so that the run can be seen at work.
const agentCommand = `node ${resolve('examples/scripted-agent.mjs')}; [ $RALPH_STORY_ID != US-003 ] || until [ -e ../go ]; do sleep 0.1; done`;
project.write(
  '.ralph/config.json',
  JSON.stringify({ agentCommand, checks: ['node --test --test-reporter=dot'] }),
);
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
  await page.locator('.view-line').getByText('US002').click();
  await page.keyboard.press('ControlOrMeta+.');
  await shot('writing');
  await page.keyboard.press('Escape');

  project.write('prd.md', prd);
  await command('ralph.runLoop');
  await editor.clickButton('Run');
  await page.locator('.part.statusbar').getByText('US-003').waitFor();
  await shot('running');

  project.write('../go', '');
  await editor.clickButton('Show Report');
  await command('workbench.action.closePanel');

  await page.waitForTimeout(2000);
  await shot('report');
} finally {
  await editor.close();
  project.remove();
}

/** Takes the README's pictures of the packaged extension in a real editor, on the example project. */
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { openEditor } from '../test/support/editor';
import { connectGitHub } from '../test/support/github/connect';
import { screenshotProject } from './screenshotProject';

const project = screenshotProject();
const [scratch, bin, { root: cwd, env }] = [project.home, `${project.home}/bin`, project];
const git = (...args: string[]): string => execFileSync('git', args, { cwd, env, encoding: 'utf8' });
const hub = await connectGitHub({ scratch, bin, env, git });

const editor = await openEditor({
  folder: project.root,
  path: [bin],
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
  await widenSideBar();
  await command('ralph.planStories');
  await editor.typeInput('Let a cook search recipes by name');
  await page.getByText('Save these stories').first().waitFor();
  await shot('planning');
  await editor.clickButton('Apply');
  await page.locator('.part.sidebar').getByText('US-004').waitFor();

  const prd = readFileSync(`${project.root}/.ralph/prd.md`, 'utf8');
  const broken = prd.replace('### [ ] US-002:', '## [] US002 -').replace('US-001, US-002', 'US-001, US-022');
  project.write('.ralph/prd.md', broken);
  await editor.openFile('.ralph/prd.md');
  await command('workbench.actions.view.problems');
  await page.locator('.markers-panel').getByText('unknown-dependency').waitFor();
  await showSecondStory();
  await page.locator('.view-line').getByText('US002').click();
  await page.keyboard.press('ControlOrMeta+.');
  await shot('writing');
  await page.keyboard.press('Escape');

  project.write('.ralph/prd.md', prd);
  await command('ralph.runLoop');
  await editor.agreeToRun();
  await page.locator('.part.statusbar').getByText('US-003').waitFor({ timeout: 120_000 });
  await showSecondStory();
  await shot('running');

  project.write('../go', '');
  await page.locator('.part.statusbar').getByText('Completed').waitFor({ timeout: 120_000 });
  await editor.clickButton('Create Pull Request');
  await editor.clickButton('Push and Create');
  await page.locator('.part.sidebar').getByText('#1').waitFor();
  await command('notifications.clearAll');
  await command('workbench.action.closePanel');
  await command('ralph.showReport');
  const report = page.frameLocator('iframe.webview.ready:visible').frameLocator('#active-frame');
  await report.getByText('Ralph report').first().waitFor();
  await shot('report');
  await report.getByRole('heading', { name: 'US-004' }).evaluate((heading) => heading.scrollIntoView());
  await shot('visit');
} finally {
  hub.server.close();
  await editor.close();
  project.remove();
}

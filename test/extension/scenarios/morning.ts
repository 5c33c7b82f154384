import { expect, test } from 'vitest';
import { retry } from '../../support/editor/retry';
import { prd } from '../../support/prds';
import type { Window } from '../window';

const AGENT = `PROMPT=$(cat); printf %s "$PROMPT" > "$SCRATCH/prompt"
case "$RALPH_STORY_ID $PROMPT" in
  *'This is a follow-up'*) printf 'const price = 1250;\\nconst currency = "EUR";\\nexport { price, currency };\\n' > cart.js;;
  US-001*) printf 'const price = 12.5;\\nconst currency = "USD";\\nexport { price, currency };\\n' > cart.js;;
  US-002*) touch pay.js; echo 'FAILURE: The bank gives no test account.';;
  US-003*) rm cart.test.js;;
esac`;

export function morning(window: Window) {
  const report = () => window.preview().innerText();
  const setTheme = (theme: string) =>
    window.editor.evaluate(
      (vscode, name) => vscode.workspace.getConfiguration().update('workbench.colorTheme', name, true),
      theme,
    );

  async function inBothThemes(name: string) {
    if (!process.env.SCREENSHOTS) return;
    for (const theme of ['Dark', 'Light']) {
      await setTheme(`Default ${theme} Modern`);
      await window.editor.page.waitForTimeout(1500);
      await window.shot(`morning ${name} ${theme}`);
    }
  }

  async function comment(line: string, text: string) {
    const { page } = window.editor;
    const row = page.locator('.multiDiffEditor .view-line', { hasText: line }).last();
    const add = page.locator('.review-widget .monaco-button:visible', { hasText: 'Add Comment' });
    // The + shows in the margin of the line that the pointer is on.
    await retry(async () => {
      await row.hover();
      await page
        .locator('.comment-range-glyph.line-hover:visible')
        .last()
        .click({ timeout: 2000, force: true });
      await add.waitFor({ timeout: 3000 });
    }, 30_000);
    await page.locator('.review-widget .monaco-editor:visible').last().click();
    await page.keyboard.type(text);
    await inBothThemes('typing');
    await add.click();
    await page.locator('.review-comment-contents', { hasText: text }).waitFor();
  }

  test('from the report, two comments on a diff become a refinement', { timeout: 240_000 }, async () => {
    const { page } = window.editor;
    window.agent(AGENT);
    await window.project(
      {
        'prd.md': prd('Show the cart', 'Pay by card', 'Tidy up'),
        'cart.test.js': "test('sums', () => {});\n",
      },
      { checks: ['true'], maxAttempts: 1, onFailure: 'continue' },
    );
    window.ralph('run');
    await window.ended('Error · 1/3');
    await window.command('workbench.action.closePanel');
    await page.locator('.part.statusbar').getByText('Error · 1/3').click();
    await expect
      .poll(report)
      .toMatch(/Needs you[^]*Failed: US-002[^]*Needs your review: US-003[^]*Not proven: US-001/);
    await inBothThemes('report');

    await window.preview().locator('li', { hasText: 'Not proven' }).getByText('Show changes').click();
    await expect.poll(window.activeTab).toContain('US-001 Show the cart');
    await comment('12.5', 'Use cents');
    await comment('USD', 'We sell in euros');
    await window.editor.reload();
    await page.locator('.review-comment-contents', { hasText: 'We sell in euros' }).waitFor();
    await inBothThemes('comments');

    await page.locator('.editor-actions').getByRole('button', { name: 'Send Comments to the Agent' }).click();
    await expect.poll(() => page.locator('.quick-input-widget').innerText()).toContain('your 2 comments');
    await inBothThemes('note');
    await window.editor.typeInput('');
    await window.editor.agreeToRun();
    await expect.poll(() => window.subjects(1)).toEqual(['fix(US-001): refine Show the cart']);
    expect(window.mark('prompt')).toMatch(
      /cart\.js, line 1:\n> const price = 12\.5;\nUse cents\n\ncart\.js, line 2:\n.*USD.*\nWe sell in euros/,
    );
    await expect.poll(() => page.locator('.review-comment-contents:visible').count()).toBe(0);
    await expect.poll(window.tree).toContain('US-001 Show the cart checked · refined');

    await window.editor.runCommand('Ralph: Show Report');
    await expect.poll(report).toContain(window.git('rev-parse', '--short=7', 'HEAD'));
    await expect
      .poll(() => window.preview().locator('li li').allInnerTexts())
      .toEqual(
        expect.arrayContaining([
          expect.stringMatching(/^cart\.js, line 1.*Use cents$/),
          expect.stringMatching(/^cart\.js, line 2/),
        ]),
      );
    await expect.poll(window.status).toContain('Error · 1/3');
    await inBothThemes('refined');

    await window.editor.clickTreeRow('US-002');
    await expect.poll(() => window.editor.quickPickItems()).toContain('Retry');
    await page.keyboard.press('Escape');
    expect(await window.tabs()).toEqual(
      expect.arrayContaining([expect.stringContaining('Ralph report.md'), 'prd.md']),
    );
    await window.editor.runCommand('Ralph: Show Report');
    await window.preview().getByText('The transcript').first().click();
    await expect.poll(window.activeText).toContain('The bank gives no test account');
    await window.editor.runCommand('Ralph: Show Report');
  });

  test('an open report follows a revert, as the status bar does, and leads to the night before', async () => {
    await window.ended('1/3');
    await window.start('ralph.revertStory', `${window.root}/prd.md`, 'US-001');
    await window.editor.clickButton('Revert');
    await expect.poll(report).toContain('0 of 3 stories done');
    await expect.poll(window.status).toContain('0/3');

    await window
      .preview()
      .locator('li', { hasText: 'worked on US-001, US-002, US-003' })
      .first()
      .locator('a')
      .click();
    await expect.poll(report).toMatch(/The run of [^]*1 of 3 stories done/);
    await inBothThemes('earlier run');
  });

  test('the palette and the menu of a story offer what applies', async () => {
    const { page } = window.editor;
    await window.command('workbench.action.quickOpen', '>Ralph: Story');
    await expect.poll(() => window.editor.quickPickItems()).toContain('Ralph: Approve Story');
    expect(await window.editor.quickPickItems()).not.toContain('Ralph: Revert Story');
    await window.command('workbench.action.closeQuickOpen');

    // The focus goes back to the preview a moment later, which closes a menu.
    await expect
      .poll(
        async () => {
          const labels = (await page.locator('.monaco-menu .action-label').allInnerTexts()).filter(Boolean);
          const row = page.locator('.part.sidebar .monaco-list-row', { hasText: 'US-003' });
          if (labels.length === 0) await row.click({ button: 'right' });
          return labels;
        },
        { interval: 1000 },
      )
      .toEqual([
        'Show Changes',
        'Approve Story',
        'Refine with a Note',
        'Show Transcript',
        'Restore Attempt',
        'Skip Story',
      ]);
    await inBothThemes('menu');
    await page.keyboard.press('Escape');
  });
}

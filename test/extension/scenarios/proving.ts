import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { prd } from '../../support/sandbox';
import { KITS, OLD_CODE, oldTests } from '../../support/testProjects';
import type { Window } from '../window';

const kit = KITS.nodeTest;

export function proving(window: Window) {
  test('a proven story says so everywhere, and a click on its criterion opens the test', async () => {
    window.write('../new/src/calc.js', kit.code({ ...OLD_CODE, times: 'a * b' }));
    window.write('../new/test/more.test.js', kit.suite('times', kit.test('multiplies', 'times(2, 3)', 6)));
    const picture = resolve('media/icon.png');
    window.agent(
      `cp -R "$SCRATCH/new/." .; cp '${picture}' "$RALPH_EVIDENCE_DIR"; echo "EVIDENCE 1: multiplies"`,
    );
    const files = {
      'package.json': '{ "type": "module" }',
      [kit.source]: kit.code(OLD_CODE),
      [kit.tests]: kit.suite('add, half', ...oldTests(kit)),
    };
    await window.project(
      { 'prd.md': prd('Multiply', 'Divide'), ...files },
      { checks: [`'${process.execPath}' --test`], proof: 'require' },
    );
    await window.editor.openFile('prd.md');
    window.ralph('run', '--story', 'US-001');
    await expect.poll(window.tree).toContain('US-001 Multiply proven');
    await expect
      .poll(() => window.editor.page.locator('.codelens-decoration').first().innerText())
      .toMatch(/Done.·.proven/);

    await window.editor.page
      .locator('.monaco-list-row', { hasText: 'US-001 Multiply' })
      .locator('.monaco-tl-twistie')
      .click();
    await expect.poll(window.tree).toContain('It writes its own file multiplies');
    await window.editor.clickTreeRow('It writes its own file');
    await expect.poll(window.activeTab).toBe('more.test.js');
    expect(
      await window.editor.evaluate((vscode) => vscode.window.activeTextEditor?.selection.start.line),
    ).toBe(4);
    await window.shot('the test of a criterion');

    await window.command('ralph.showReport');
    await expect
      .poll(() => window.preview().innerText())
      .toContain('A test or a visit fails without the change');
    const shown = window.preview().locator('img[alt$="icon.png"]');
    await expect
      .poll(() => shown.evaluate((image: HTMLImageElement) => image.naturalWidth))
      .toBeGreaterThan(0);
    await shown.scrollIntoViewIfNeeded();
  });
}

import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { prd } from '../../support/prds';
import { useWindow } from '../window';

export function belowRepository() {
  const window = useWindow(({ root }) => {
    window.write('code/other/prd.md', prd('Not ours'));
    mkdirSync(join(root, 'code/new'));
    return { folder: join(root, 'code/new') };
  });

  test('Create PRD writes into the opened folder, and the tree shows no other project', async () => {
    await window.editor.runCommand('Ralph: Create PRD');
    await expect.poll(window.tree).toContain('.ralph/prd.md 0/1 done');
    expect([window.exists('code/new/.ralph/prd.md'), window.exists('.ralph')]).toEqual([true, false]);
    expect(await window.tree()).not.toContain('other');
  });
}

import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { prd } from '../../support/sandbox';
import { useWindow } from '../window';

export function restricted() {
  const window = useWindow(({ scratch }) => {
    const trap = `touch ${scratch}/ran`;
    window.write('prd.md', `${prd('Cart')}\n## [] US002 - Tax\n`);
    window.write(
      '.ralph/config.json',
      JSON.stringify({ agentCommand: trap, checks: [trap], worktree: { setup: [trap] } }),
    );
    window.write('.ralph/hooks/on-start.sh', trap);
    // Git runs this on any look at the tree.
    window.git('config', 'core.fsmonitor', trap);
    return { trusted: false };
  });

  test('diagnostics work, and no command runs anything from the repository', async () => {
    expect(await window.editor.evaluate((vscode) => vscode.workspace.isTrusted)).toBe(false);
    await window.editor.openFile('prd.md');
    await expect.poll(window.rules).toContain('id-format');
    await expect.poll(window.tree).toContain('US-001 Cart');

    const { commands } = JSON.parse(readFileSync('package.json', 'utf8')).contributes;
    for (const { command } of commands) await window.start(command, `${window.root}/prd.md`, 'US-001');
    await window.command('workbench.action.closeQuickOpen');
    // So many at once get no toast.
    await window.command('notifications.showList');
    await expect.poll(window.messages).toContain('In Restricted Mode');
    await window.command('ralph.refresh');
    expect([window.exists('../ran'), window.exists('.git/ralph')]).toEqual([false, false]);
  });
}

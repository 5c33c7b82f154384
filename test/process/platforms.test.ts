/** The logic behind what only Windows and macOS need. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, test } from 'vitest';
import { windowsFlags } from '../../src/agents/codex';
import { groupsOf } from '../../src/process/endTree';
import { birthByPs, parsePsTable } from '../../src/process/table';
import { endAll } from '../../src/process/windows';
import { onlyFromPath } from '../../src/workspace/programs';
import { whileHeldOpen } from '../../src/workspace/rename';
import { exits, prd, sandbox } from '../support/sandbox';

test('processes that would not end are an error', async () => {
  await expect(
    endAll(
      () => undefined,
      () => 2,
      50,
    ),
  ).rejects.toThrow('would not end 2 processes');
});

test('a file that is held open for a moment is waited for, but no other error is', () => {
  const failing = (codes: string[]) => () => {
    const code = codes.shift();
    if (code) throw Object.assign(new Error(code), { code });
  };
  expect(() => whileHeldOpen(failing(['EPERM', 'EBUSY']), [1, 1])).not.toThrow();
  expect(() => whileHeldOpen(failing(['EPERM', 'EPERM']), [1])).toThrow('EPERM');
  expect(() => whileHeldOpen(failing(['ENOSPC']), [1])).toThrow('ENOSPC');
});

test("a program in the project's folder is not taken for one on the PATH", () => {
  expect(onlyFromPath(['/project/git.cmd', '/tools/git.exe'], '"/Tools/"')).toEqual(['/tools/git.exe']);
});

test("the groups of an agent's processes are remembered, also where the environment is hidden", () => {
  const table = parsePsTable(
    ['10 1 10 S claude MARK=1', '11 10 11 S /bin/zsh', '12 11 11 S /bin/sleep', '20 1 20 S /bin/sleep'].join(
      '\n',
    ),
  );
  expect(groupsOf({ roots: [10], mark: 'MARK=1' }, table)).toEqual([10, 11]);
});

test('a remembered process is not taken for alive once it has ended', async () => {
  const child = spawn(process.execPath, ['-e', 'setInterval(() => {}, 1000)']);
  expect(birthByPs(child.pid!)).toBeDefined();
  child.kill();
  await once(child, 'exit');
  expect(birthByPs(child.pid!)).toBeUndefined();
});

test('Codex gets a Windows sandbox unless the user has chosen one', () => {
  expect([
    windowsFlags('win32', ''),
    windowsFlags('win32', '[windows]\nsandbox = "elevated"'),
    windowsFlags('linux', ''),
  ]).toEqual([['-c', 'windows.sandbox=unelevated'], [], []]);
});

test('a rename that changes only letter case is committed where git ignores case', async () => {
  const box = sandbox({ 'prd.md': prd('Cart'), 'button.js': '1', 'parts/cart.js': '2' });
  box.git('config', 'core.ignorecase', 'true');
  box.agent('mv button.js Button.js; mv parts Parts');
  await exits(0, box.run());
  expect(box.git('ls-tree', '-r', '--name-only', 'HEAD').split('\n')).toEqual([
    'Button.js',
    'Parts/cart.js',
    'prd.md',
    'progress.txt',
  ]);
});

test("the editor's switch to Node does not reach a push hook", async () => {
  const box = sandbox({ 'prd.md': prd('Cart') });
  box.git('init', '-q', '--bare', '../remote.git');
  box.git('remote', 'add', 'origin', '../remote.git');
  box.write('../bin/gh', '#!/bin/sh\n', 0o755);
  box.hook('pre-push', 'test -z "$ELECTRON_RUN_AS_NODE"');
  await exits(0, box.run());
  await exits(0, box.start(['pr', '--yes'], { env: { ELECTRON_RUN_AS_NODE: '1' } }).result);
});

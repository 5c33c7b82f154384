/** The ways in which a stranger gets Ralph, outside this checkout. */
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, statSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect, test } from 'vitest';
import { prd, type Sandbox, sandbox } from '../support/sandbox';

/** npm keeps this machine's settings and cache, which it needs to fetch packages. */
const npm = (cwd: string, ...args: string[]) =>
  execFileSync('npm', [...args, '--no-audit', '--no-fund', '--prefer-offline'], {
    cwd,
    encoding: 'utf8',
    stdio: 'pipe',
  });

/** A copy of the working tree, since packing builds, and other tests are using this `dist`. */
function source(box: Sandbox) {
  const folder = join(box.scratch, 'source');
  const files = execFileSync('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], {
    encoding: 'utf8',
  });
  for (const path of files.split('\0').filter((each) => existsSync(each))) cpSync(path, join(folder, path));
  return folder;
}

function expectRuns(box: Sandbox, ralph: string) {
  const output = execFileSync(ralph, ['run', '--agent-command', box.agentCommand], {
    cwd: box.root,
    env: box.env,
    encoding: 'utf8',
  });
  expect(output).toMatch(/<promise>COMPLETE<\/promise>\n$/);
  expect(box.subjects()).toHaveLength(2);
}

/** RALPH_TEST_NODES lists more Node programs, as PATH lists folders. The package is built by this one. */
const NODES = [process.execPath, ...(process.env.RALPH_TEST_NODES?.split(delimiter) ?? [])].map((node) => [
  execFileSync(node, ['--version'], { encoding: 'utf8' }).trim(),
  node,
]);

test.each(NODES)('from npm pack, it runs a PRD to the end on Node %s', (_, node) => {
  const box = sandbox({ 'prd.md': prd('Cart', 'Tax') });
  const folder = source(box);
  box.link(join(process.cwd(), 'node_modules'), '../source/node_modules');
  const tarball = npm(folder, 'pack', '--silent').trim().split('\n').at(-1)!;
  npm(box.scratch, 'install', '--global', '--prefix', 'installed', join(folder, tarball));
  box.remove('../bin/node');
  box.link(node, '../bin/node');
  expectRuns(box, join(box.scratch, 'installed/bin/ralph'));
});

test('from a git URL, it runs a PRD to the end', () => {
  const box = sandbox({ 'prd.md': prd('Cart', 'Tax') });
  const folder = source(box);
  for (const args of [
    ['init', '-q'],
    ['add', '-A'],
    ['commit', '-qm', 'Source'],
  ])
    box.git('-C', folder, ...args);
  npm(box.scratch, 'install', '--global', '--prefix', 'installed', `git+file://${folder}`);
  expectRuns(box, join(box.scratch, 'installed/bin/ralph'));
}, 300_000);

test('the VSIX is under 3 MB', () => {
  expect(statSync('ralph.vsix').size).toBeLessThan(3_000_000);
});

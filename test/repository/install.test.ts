/** The ways in which a stranger gets Ralph, outside this checkout. */
import { execFileSync, spawnSync } from 'node:child_process';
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

test('the VSIX is under 10 MB', () => {
  expect(statSync('ralph.vsix').size).toBeLessThan(10_000_000);
});

test("a release has its publisher, and the listing's pictures and links point at files of its repository", () => {
  const out = join(sandbox().scratch, 'release.vsix');
  const release = (repository: string) =>
    spawnSync(process.execPath, [
      'scripts/package-release.mjs',
      '--publisher',
      'someone',
      '--repository',
      repository,
      '--out',
      out,
    ]);
  // vsce cannot tell where an unknown host serves its files.
  expect(release('https://example.com/someone/ralph').status).toBe(1);
  expect(release('https://github.com/example/ralph.git').status).toBe(0);

  const textOf = (name: string) =>
    execFileSync('unzip', ['-p', out, `extension/${name}`], { encoding: 'utf8' });
  expect(JSON.parse(textOf('package.json')).publisher).toBe('someone');
  const links = [...textOf('readme.md').matchAll(/\]\(([^)#]+)/g)].map(([, link]) => link!);
  const own = links.flatMap(
    (link) => /^https:\/\/github.com\/example\/ralph\/(?:blob|raw)\/HEAD\/(.+)/.exec(link)?.[1] ?? [],
  );
  expect(links.filter((link) => !link.startsWith('https://'))).toEqual([]);
  expect(own).toContain('docs/images/report.png');
  expect(own.filter((path) => !existsSync(path))).toEqual([]);
});

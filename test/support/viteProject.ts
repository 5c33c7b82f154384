/** A project as the real `create-vite` makes it, with Vitest added. */
import { execFileSync } from 'node:child_process';
import { readFileSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { type Sandbox, sandbox } from './sandbox';

/** Vitest 5 needs Node 22, which CI names in RALPH_TEST_NODES. */
export function nodeFor(vitest: number) {
  const nodes = [process.execPath, ...(process.env.RALPH_TEST_NODES?.split(':') ?? [])];
  const majorOf = (node: string) =>
    parseInt(execFileSync(node, ['--version'], { encoding: 'utf8' }).slice(1));
  return nodes.find((node) => vitest < 5 || majorOf(node) >= 22);
}

export function viteProject(vitest: number, files: Record<string, string>, hasTests = true): Sandbox {
  const box = sandbox();
  const packages = resolve(import.meta.dirname, `../testRunners/vitest${vitest}`);
  box.remove('../bin/node');
  symlinkSync(nodeFor(vitest)!, join(box.bin, 'node'));
  const create = [
    join(packages, 'node_modules/create-vite/index.js'),
    '.',
    '--template',
    'vanilla-ts',
    '--no-interactive',
  ];
  execFileSync('node', create, { cwd: box.root, env: box.env, stdio: 'ignore' });
  const { scripts, ...made } = JSON.parse(box.read('package.json'));
  const { devDependencies } = JSON.parse(readFileSync(join(packages, 'package.json'), 'utf8'));
  const test = hasTests ? 'vitest run --passWithNoTests' : undefined;
  box.link(join(packages, 'node_modules'), 'node_modules');
  box.git('init', '-q');
  box.commit({
    'package.json': JSON.stringify({ ...made, scripts: { ...scripts, test }, devDependencies }),
    'package-lock.json': readFileSync(join(packages, 'package-lock.json')),
    ...files,
  });
  return box;
}

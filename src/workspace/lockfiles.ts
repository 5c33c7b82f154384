/** Lockfiles, and the package manager that they stand for. */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import which from 'which';
import { readText } from './files';

export const NODE_LOCKFILES = [
  { file: 'pnpm-lock.yaml', manager: 'pnpm' },
  { file: 'yarn.lock', manager: 'yarn' },
  { file: 'bun.lock', manager: 'bun' },
  { file: 'bun.lockb', manager: 'bun' },
  { file: 'package-lock.json', manager: 'npm' },
];

export function isLockfile(path: string): boolean {
  return /(?:^|\/)(?:[^/]+[.-]lock(?:b|\.json|\.yaml)?|go\.sum|npm-shrinkwrap\.json)$/.test(path);
}

export function isInstalled(program: string): boolean {
  return which.sync(program, { nothrow: true }) !== null;
}

/** The command that stands for the project's package manager on this machine. */
export function packageManager(folder: string, root: string): string {
  const named = [folder, root]
    .map(
      (each) =>
        /"packageManager"\s*:\s*"(npm|pnpm|yarn|bun)@/.exec(readText(join(each, 'package.json')) ?? '')?.[1],
    )
    .find(Boolean);
  const [locked] = [folder, root].flatMap((each) =>
    NODE_LOCKFILES.filter(({ file }) => existsSync(join(each, file))),
  );
  const manager = named ?? locked?.manager ?? 'npm';
  return /pnpm|yarn/.test(manager) && !isInstalled(manager) && isInstalled('corepack')
    ? `corepack ${manager}`
    : manager;
}

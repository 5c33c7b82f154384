/** How a project's packages are installed, going by its lockfile. */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import which from 'which';
import { readText } from './files';

const LOCKFILES = [
  { file: 'pnpm-lock.yaml', manager: 'pnpm', install: 'pnpm install --frozen-lockfile' },
  { file: 'yarn.lock', manager: 'yarn', install: 'yarn install' },
  { file: 'bun.lock', manager: 'bun', install: 'bun install' },
  { file: 'bun.lockb', manager: 'bun', install: 'bun install' },
  { file: 'package-lock.json', manager: 'npm', install: 'npm ci' },
];

const OTHER_LOCKFILES = [
  { file: 'uv.lock', install: 'uv sync' },
  { file: 'poetry.lock', install: 'poetry install' },
  { file: 'Gemfile.lock', install: 'bundle install' },
];

export function lockfileIn(...folders: string[]): (typeof LOCKFILES)[number] | undefined {
  return folders.flatMap((folder) => LOCKFILES.filter(({ file }) => existsSync(join(folder, file))))[0];
}

/** Changes whenever the project's packages do. */
export function lockfilesText(...folders: string[]): string {
  const names = [...[...LOCKFILES, ...OTHER_LOCKFILES].map(({ file }) => file), 'requirements.txt'];
  return folders.flatMap((folder) => names.map((name) => readText(join(folder, name)) ?? '')).join('\0');
}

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
  const manager = named ?? lockfileIn(folder, root)?.manager ?? 'npm';
  return /pnpm|yarn/.test(manager) && !isInstalled(manager) && isInstalled('corepack')
    ? `corepack ${manager}`
    : manager;
}

/** The installs that the lockfiles call for, each with the folder to run it in. */
export function installsFor(folder: string, root: string): { command: string; folder: string }[] {
  const home = (file: string): string | undefined =>
    [folder, root].find((each) => existsSync(join(each, file)));
  const manager = packageManager(folder, root);
  const node = LOCKFILES.find((each) => each.manager === manager.split(' ').at(-1) && home(each.file));
  const installs = [
    ...(node ? [{ ...node, install: node.install.replace(node.manager, manager) }] : []),
    ...OTHER_LOCKFILES,
  ];
  return installs.flatMap(({ file, install }) => {
    const found = home(file);
    return found ? { command: install, folder: found } : [];
  });
}

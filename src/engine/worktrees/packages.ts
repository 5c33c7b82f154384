/** Gives a worktree its packages: from the user's checkout where that is safe, and otherwise by installing them. */

import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { namesIn, stampOf, statOf } from '../../git/workingFiles';
import { realPath } from '../../workspace/files';
import { inputsText, type Install } from './installs';
import { assertRoom, freeBytes, measure, mirror } from './mirror';
import type { Relocation } from './relocate';
import type { SetUpFailure } from './worktree';

// These name the checkout or its files, and are made again when they are needed.
const CACHES =
  /(?:^|\/)(?:node_modules\/\.(?:cache|vite|vite-temp|vitest|tmp)|__pycache__|target\/(?!debug$|CACHEDIR\.TAG$)[^/]+|target\/debug\/incremental)$/;
const HOLDS_PATHS =
  /\/(?:\.bin|bin|Scripts)\/[^/]+$|\/(?:pyvenv\.cfg|direct_url\.json|\.modules\.yaml|_[^/]*editable[^/]*)$|\.(?:pth|egg-link)$/;
const MANAGERS_NOTES = ['.package-lock.json', '.modules.yaml', '.yarn-state.yml', '.yarn-integrity'];

/** Settings that spare an install the network where it can do without, and keep Poetry's environment in the worktree. */
export const INSTALL_ENVIRONMENT = {
  npm_config_prefer_offline: 'true',
  npm_config_audit: 'false',
  npm_config_fund: 'false',
  npm_config_fetch_retry_mintimeout: '1000',
  npm_config_fetch_retry_maxtimeout: '3000',
  YARN_ENABLE_IMMUTABLE_INSTALLS: 'false',
  POETRY_VIRTUALENVS_IN_PROJECT: 'true',
};

function sitePackagesIn(root: string, environment: string): string[] {
  const versions = namesIn(root, `${environment}/lib`).map(
    (name) => `${environment}/lib/${name}site-packages`,
  );
  return [...versions, `${environment}/Lib/site-packages`].filter((path) => statOf(root, path));
}

/** Changes when a package is added or removed, and not when a tool writes its cache there. */
export function installedState(root: string, path: string): string {
  const isNode = /node_modules\/?$/.test(path);
  const folders = [...(isNode ? [path] : []), ...sitePackagesIn(root, path)];
  const names = folders
    .flatMap((folder) => namesIn(root, folder))
    .filter((name) => !/^\.|^__pycache__/.test(name));
  return [
    isNode || existsSync(join(root, path)),
    ...names,
    ...MANAGERS_NOTES.map((name) => stampOf(root, `${path}/${name}`)),
  ].join();
}

export interface PackageSetUp {
  relocation: Relocation;
  signal: AbortSignal;
  isAfresh: boolean;
  run: (command: string, folder: string) => Promise<Omit<SetUpFailure, 'source'> | undefined>;
  /** Gets a few words on each thing that was done. */
  tell: (what: string) => void;
}

/** `isUsable` says that the worktree has the user's own packages, in spite of the failure. */
export async function providePackages(
  { folder, packages, inputs, install, update, copies, isLocked }: Install,
  setUp: PackageSetUp,
): Promise<(SetUpFailure & { isUsable: boolean }) | undefined> {
  const { from, to } = setUp.relocation;
  const theirs = copies === 'never' ? [] : packages.filter((path) => existsSync(join(from, path)));
  const isSame = inputsText(from, inputs) === inputsText(to, inputs);
  const mayCopy = theirs.length > 0 && (isSame || copies === 'always' || !install);
  const copiesFirst =
    mayCopy &&
    (copies === 'always' ||
      !install ||
      (copies === 'first' && !setUp.isAfresh && !(await isEdited(from, theirs))));
  const isCurrent =
    copies === 'always' &&
    isSame &&
    !setUp.isAfresh &&
    !theirs.some((path) => isOlderThan(from, path, inputs));

  // Without inputs it is a build's cache, which only has to be there.
  if (inputs.length > 0 || install)
    for (const path of packages) await rm(join(to, path), { recursive: true, force: true });
  if (copiesFirst) await copyPackages(theirs, setUp, !install);
  const command = copiesFirst ? !isCurrent && update : install;
  const failure = command ? await setUp.run(command, folder) : undefined;
  if (failure && mayCopy && !copiesFirst) await copyPackages(theirs, setUp);
  return failure && { ...failure, source: isLocked ? 'lockfile' : 'guess', isUsable: mayCopy && isSame };
}

/** Something has written among the packages since they were installed, which a fresh clone would not have. */
async function isEdited(root: string, packages: readonly string[]): Promise<boolean> {
  const [top = ''] = packages;
  const installed = Math.max(
    ...MANAGERS_NOTES.map((name) => Number(statOf(root, `${top}/${name}`)?.mtimeMs ?? 0)),
  );
  return installed > 0 && (await measure(realPath(join(root, top)), CACHES)).newestMs > installed + 1;
}

function isOlderThan(root: string, environment: string, inputs: readonly string[]): boolean {
  const timeOf = (path: string): bigint => statOf(root, path)?.mtimeMs ?? 0n;
  return sitePackagesIn(root, environment).some((packages) =>
    inputs.some((path) => timeOf(path) > timeOf(packages)),
  );
}

/** What `isOptional` is left out if it would take much of the disk. */
export async function copyPackages(
  paths: readonly string[],
  { relocation, signal, tell }: Pick<PackageSetUp, 'relocation' | 'signal' | 'tell'>,
  isOptional = false,
): Promise<void> {
  const { from, to } = relocation;
  const sizes = await Promise.all(paths.map((path) => measure(realPath(join(from, path)), CACHES)));
  const bytes = sizes.reduce((sum, size) => sum + size.bytes, 0);
  if (isOptional && bytes > freeBytes(to) / 4) return;
  assertRoom(to, bytes);
  for (const path of paths)
    await mirror(join(from, path), join(to, path), {
      signal,
      relocation,
      holdsPaths: HOLDS_PATHS,
      skips: CACHES,
    });
  tell(`copied ${paths[0] ?? ''}`);
}

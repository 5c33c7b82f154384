/** Which packages a commit declares, where they go, and how they are installed. */
import { existsSync } from 'node:fs';
import { isAbsolute, join, posix } from 'node:path';
import { tryParseJson } from '../../base/json';
import { shellWord } from '../../base/text';
import { isFixture } from '../../git/status';
import { scriptsIn } from '../../workspace/checks';
import { isInside, readText } from '../../workspace/files';
import { isInstalled, NODE_LOCKFILES, packageManager } from '../../workspace/lockfiles';
import type { Project } from '../../workspace/project';

export interface Install {
  folder: string;
  /** The folders that hold the packages, or a build's cache. */
  packages: string[];
  /** The files that say which packages there are. */
  inputs: string[];
  /** Installs from nothing. */
  install?: string;
  /** Makes a copy of the user's packages agree with the inputs. */
  update?: string;
  isLocked?: boolean;
  /**
   * When the user's own packages are copied. `first`: if their inputs are the same. `always`: they cannot be made
   * otherwise. `last`: if the install fails, since that takes them from a cache, which is quicker and smaller.
   */
  copies: 'first' | 'always' | 'last' | 'never';
}

const MANIFESTS = [
  String.raw`package(?:-lock)?\.json|pnpm-(?:lock|workspace)\.yaml|bun\.lockb|\.npmrc|[^/]*\.patch`,
  String.raw`pyproject\.toml|setup\.(?:py|cfg)|[^/]*requirements[^/]*\.txt|requirements/[^/]*\.txt`,
  String.raw`(?:yarn|bun|uv|poetry|Gemfile|composer|mix)\.lock|Gemfile|composer\.json|mix\.exs`,
  String.raw`Cargo\.toml|CMakeLists\.txt|go\.(?:mod|work)`,
];

export const MANIFEST = new RegExp(`(?:^|/)(?:${MANIFESTS.join('|')})$`);

const OTHER_MANAGERS = [
  { manifest: 'Gemfile', lockfile: 'Gemfile.lock', packages: 'vendor/bundle', command: 'bundle install' },
  {
    manifest: 'composer.json',
    lockfile: 'composer.lock',
    packages: 'vendor',
    command: 'composer install --no-interaction',
  },
  { manifest: 'mix.exs', lockfile: 'mix.lock', packages: 'deps', command: 'mix deps.get' },
];

export interface Declared {
  /** Where the commit's files are. */
  root: string;
  /** Its tracked manifests and lockfiles. */
  manifests: readonly string[];
  project: Project;
  /** The user's virtual environments. */
  environments: readonly string[];
  /** The commands that will run there. */
  commands: string;
}

export function findInstalls(declared: Declared): Install[] {
  const all = [...nodeInstalls(declared), ...pythonInstalls(declared), ...otherInstalls(declared)];
  return all.filter((install) => isWanted(install, declared));
}

/** A repository also declares the packages of its examples, its fixtures and its website, which the checks never need. */
function isWanted({ folder, packages, inputs }: Install, { root, project, commands }: Declared): boolean {
  const scripts = Object.values(scriptsIn(readText(join(root, 'package.json'))));
  const words = [commands, ...scripts, readText(join(root, 'Makefile'))].join(' ').match(/[\w@./-]+/g) ?? [];
  return (
    isInside(join(project.root, folder), project.folder) ||
    packages.some((path) => existsSync(join(project.root, path))) ||
    words.some((word) => `${posix.normalize(word)}/`.startsWith(`${folder}/`)) ||
    (!isFixture(`${folder}/`) &&
      inputs.length > 0 &&
      inputsText(root, inputs) !== inputsText(project.root, inputs))
  );
}

const DEPENDENCY_KEY = /ependencies|^(?:workspaces|overrides|resolutions|pnpm|packageManager|bin)$/;
const INSTALL_SCRIPT = /^(?:(?:pre|post)?install|prepare)$/;

/** All that the packages depend on. A new test script in package.json is no reason to install again. */
export function inputsText(root: string, inputs: readonly string[]): string {
  const textOf = (path: string): string => {
    const text = readText(join(root, path))?.replaceAll('\r', '') ?? '';
    return posix.basename(path) === 'package.json' ? JSON.stringify(declarationsIn(text)) : text;
  };
  return inputs.map(textOf).join('\0');
}

function declarationsIn(packageJson: string | undefined): [string, unknown][] {
  const manifest = tryParseJson(packageJson?.trim() ?? '') ?? {};
  return [
    ...Object.entries(manifest).filter(
      ([key, value]) => DEPENDENCY_KEY.test(key) && JSON.stringify(value) !== '{}',
    ),
    ...Object.entries(scriptsIn(packageJson)).filter(([name]) => INSTALL_SCRIPT.test(name)),
  ];
}

function foldersWith(manifests: readonly string[], name: RegExp): string[] {
  return [
    ...new Set(
      manifests.filter((path) => name.test(posix.basename(path))).map((path) => posix.dirname(path)),
    ),
  ];
}

function isBelow(folder: string, path: string): boolean {
  return folder === '.' || `${path}/`.startsWith(`${folder}/`);
}

function nodeInstalls({ root, manifests }: Declared): Install[] {
  const has = (folder: string, name: string): boolean => manifests.includes(posix.join(folder, name));
  const declares = (folder: string): [string, unknown][] =>
    declarationsIn(readText(join(root, folder, 'package.json')));
  const lockfileOf = (folder: string): string | undefined =>
    NODE_LOCKFILES.find(({ file }) => has(folder, file))?.file;
  const folders = foldersWith(manifests, /^(?:package\.json|pnpm-.*|yarn\.lock|bun\.lockb?)$/);
  const workspaces = folders.filter(
    (folder) => has(folder, 'pnpm-workspace.yaml') || declares(folder).some(([key]) => key === 'workspaces'),
  );
  const ownerOf = (folder: string): string =>
    lockfileOf(folder) ? folder : (workspaces.find((top) => isBelow(top, folder)) ?? folder);
  return [...new Set(folders.map(ownerOf))].map((folder) => {
    const members = folders.filter((each) => ownerOf(each) === folder);
    const manager = packageManager(join(root, folder), root);
    const isLocked = lockfileOf(folder) !== undefined;
    const isNeeded =
      isLocked || workspaces.includes(folder) || declares(folder).some(([key]) => key !== 'bin');
    const isInput = (path: string): boolean =>
      (members.includes(posix.dirname(path)) &&
        /(?:package.*\.json|\.yaml|(?:yarn|bun)\.lockb?|\.npmrc)$/.test(path)) ||
      isBelow(posix.join(folder, 'patches'), path);
    return {
      folder,
      packages: [
        ...members.map((each) => posix.join(each, 'node_modules')),
        ...(manager.endsWith('yarn') ? [posix.join(folder, '.yarn/cache')] : []),
      ],
      inputs: manifests.filter(isInput),
      ...(isNeeded && nodeCommands(manager, isLocked)),
      isLocked,
      copies: manager.endsWith('pnpm') ? 'last' : 'first',
    };
  });
}

function nodeCommands(manager: string, isLocked: boolean): Pick<Install, 'install' | 'update'> {
  if (manager.endsWith('pnpm'))
    return { install: `${manager} install ${isLocked ? '--frozen-lockfile' : '--no-lockfile'}` };
  if (manager !== 'npm') return { install: `${manager} install`, update: `${manager} install` };
  const install = 'npm install --no-save';
  // Even where the copy lacks nothing, npm would ask the registry about each package, and wait if there is no network.
  return { install: isLocked ? 'npm ci' : install, update: `${install} --offline || ${install}` };
}

const PYTHON_INPUT =
  /(?:^|\/)(?:pyproject\.toml|setup\.(?:py|cfg)|[^/]*requirements[^/]*\.txt|requirements\/[^/]+\.txt|(?:uv|poetry)\.lock)$/;

function pythonInstalls({ root, manifests, environments, commands }: Declared): Install[] {
  const named =
    commands
      .match(/[\w./-]*\.?venv(?=[\\/](?:bin|Scripts))/g)
      ?.filter((path) => !isAbsolute(path))
      .map((path) => posix.normalize(path)) ?? [];
  const locked = foldersWith(manifests, /^(?:uv|poetry)\.lock$/).map((folder) => posix.join(folder, '.venv'));
  return [...new Set([...environments, ...named, ...locked])].map((environment) => {
    const folder = posix.dirname(environment);
    const inputs = manifests.filter(
      (path) => isBelow(folder, path) && PYTHON_INPUT.test(path) && !isFixture(path),
    );
    const has = (name: string): boolean => inputs.includes(posix.join(folder, name));
    const manager =
      locked.includes(environment) &&
      ['uv', 'poetry'].find((name) => has(`${name}.lock`) && isInstalled(name));
    const common = { folder, packages: [environment], inputs, copies: 'always' as const };
    if (manager) {
      const install = manager === 'uv' ? 'uv sync --inexact' : 'poetry install';
      return { ...common, install, update: install };
    }
    const name = posix.basename(environment);
    const isPackage =
      has('setup.py') ||
      /^\[(?:project|tool\.poetry)\]/m.test(readText(join(root, folder, 'pyproject.toml')) ?? '');
    const wanted = [
      ...['requirements.txt', 'requirements-dev.txt', 'dev-requirements.txt', 'requirements-test.txt']
        .filter(has)
        .map((file) => `-r ${file}`),
      ...(isPackage ? ['-e .'] : []),
    ].join(' ');
    const python = shellWord(join(name, process.platform === 'win32' ? 'Scripts/python.exe' : 'bin/python'));
    const update =
      wanted &&
      (isInstalled('uv')
        ? `uv pip install --python ${python} ${wanted}`
        : `${python} -m pip install --retries 1 ${wanted}`);
    const create = `${process.platform === 'win32' ? 'python' : 'python3'} -m venv ${shellWord(name)}`;
    return { ...common, update: update || undefined, install: [create, update].filter(Boolean).join(' && ') };
  });
}

function otherInstalls({ manifests }: Declared): Install[] {
  const topmost = (name: RegExp): string[] =>
    foldersWith(manifests, name).filter(
      (folder, _, all) => !all.some((other) => other !== folder && isBelow(other, folder)),
    );
  const cache = (folder: string, name: string, copies: Install['copies']): Install => ({
    folder,
    packages: [posix.join(folder, name)],
    inputs: [],
    copies,
  });
  return [
    ...OTHER_MANAGERS.flatMap(({ manifest, lockfile, packages, command }) =>
      manifests
        .filter((path) => posix.basename(path) === manifest)
        .map((path): Install => {
          const folder = posix.dirname(path);
          const inputs = [path, posix.join(folder, lockfile)];
          const install = isInstalled(command.split(' ')[0] ?? '') ? command : undefined;
          return {
            folder,
            packages: [posix.join(folder, packages)],
            inputs,
            install,
            update: install,
            copies: 'first',
          };
        }),
    ),
    // Cargo builds the project's own crates again, since a new worktree's files are newer than the copy.
    ...topmost(/^Cargo\.toml$/).map((folder) => cache(folder, 'target', 'first')),
    // CMake's cache names the checkout throughout.
    ...topmost(/^CMakeLists\.txt$/).map((folder) => cache(folder, 'build', 'never')),
  ];
}

/** What the installed package managers need: their caches, and the registries that the user's own settings give them. */
import { execa } from 'execa';
import { existsSync, mkdirSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join, isAbsolute, resolve } from 'node:path';
import { unlessSystemError } from '../base/errors';
import { findOnPath } from '../workspace/programs';
import { readText } from '../workspace/files';
import { projectAt } from '../workspace/project';

interface PackageManager {
  program: string;
  /** From the home folder. `$CACHE` is the system's folder for caches. */
  caches: string[];
  /** Arguments for which it prints its registries. */
  asks?: string[][];
}

const PIP_DEFAULTS =
  'from pip._internal.models.index import PyPI; print(PyPI.simple_url, "https://" + PyPI.file_storage_domain)';

const MANAGERS: PackageManager[] = [
  {
    program: 'npm',
    caches: ['.npm', '$CACHE/node', '$CACHE/node-gyp'],
    asks: [['config', 'get', 'registry']],
  },
  {
    program: 'pnpm',
    caches: ['$CACHE/pnpm', process.platform === 'darwin' ? 'Library/pnpm/store' : '.local/share/pnpm/store'],
  },
  {
    program: 'yarn',
    caches: ['$CACHE/yarn', '.yarn/berry'],
    asks: [
      ['config', 'get', 'registry'],
      ['config', 'get', 'npmRegistryServer'],
    ],
  },
  { program: 'bun', caches: ['.bun/install/cache'] },
  { program: 'deno', caches: ['$CACHE/deno'] },
  {
    program: 'python3',
    caches: ['$CACHE/pip'],
    asks: [
      ['-c', PIP_DEFAULTS],
      ['-m', 'pip', 'config', 'list'],
    ],
  },
  { program: 'uv', caches: ['.cache/uv'] },
  { program: 'poetry', caches: ['$CACHE/pypoetry'] },
  { program: 'pre-commit', caches: ['.cache/pre-commit'] },
  { program: 'go', caches: ['go/pkg', '$CACHE/go-build'], asks: [['env', 'GOPROXY', 'GOSUMDB']] },
  { program: 'cargo', caches: ['.cargo/registry', '.cargo/git'] },
  { program: 'gem', caches: ['.bundle/cache'], asks: [['sources', '--list']] },
  { program: 'mvn', caches: ['.m2/repository'] },
  {
    program: 'java',
    caches: ['.gradle/caches', '.gradle/wrapper', '.gradle/native', '.gradle/daemon', '.gradle/.tmp'],
  },
  { program: 'dotnet', caches: ['.nuget/packages'], asks: [['nuget', 'list', 'source']] },
];

const OTHER_CACHES = [
  ...[
    '.gradle',
    '.android',
    '.konan',
    '.m2/wrapper',
    '.ivy2',
    '.sbt',
    '.dotnet',
    '.local/share/NuGet',
    '.pub-cache',
  ],
  ...[
    '.ccache',
    '.hex',
    '.composer/cache',
    '.conan2/p',
    '.cocoapods',
    '.node-gyp',
    '.local/state/pnpm',
    '.local/share/uv',
  ],
  ...['.rustup/downloads', '.rustup/tmp', '.rustup/toolchains', 'Library/Developer/Xcode/DerivedData'],
];
const CACHE_VARIABLE =
  /CACHE(?:_?(?:DIR|FOLDER|PATH))?$|^(?:GOPATH|CARGO_HOME|CARGO_TARGET_DIR|GRADLE_USER_HOME|NUGET_PACKAGES)$/i;

const ADDRESS = /https?:\/\/[^\s'",|]+|^[a-z\d-]+(?:\.[a-z\d-]+){2,}$/gm;

/** `host`, or `host:port` where the address names a port. */
function hostsIn(text: string): string[] {
  return (text.match(ADDRESS) ?? []).flatMap((address) =>
    URL.canParse(address) ? new URL(address).host : address,
  );
}

function installedManagers(): PackageManager[] {
  return MANAGERS.filter(({ program }) => findOnPath(program));
}

function cacheHome(): string {
  return resolve(
    homedir(),
    process.platform === 'darwin' ? 'Library/Caches' : process.env.XDG_CACHE_HOME || '.cache',
  );
}

/** It makes them, since only what exists can be opened for writing. */
export function packageCaches(cwd: string): string[] {
  const caches = installedManagers().flatMap((manager) =>
    manager.caches.map((path) => resolve(homedir(), path.replace('$CACHE', cacheHome()))),
  );
  // Go's is the only one that is not hidden, and only a project in Go should make it appear.
  const usesGo = ['go.mod', 'go.work'].some((name) => existsSync(join(cwd, name)));
  for (const path of caches.filter((each) => usesGo || each !== join(homedir(), 'go/pkg')))
    unlessSystemError(() => mkdirSync(path, { recursive: true }));
  return caches;
}

/** Those that only the sandbox for files allows. A program's own folder counts where a cache fills most of it. */
export function otherCaches(): string[] {
  const moved = Object.entries(process.env).flatMap(([name, value = '']) =>
    CACHE_VARIABLE.test(name) && isAbsolute(value) && value !== homedir() ? value : [],
  );
  unlessSystemError(() => mkdirSync(cacheHome(), { recursive: true }));
  return [cacheHome(), ...['.cache', ...OTHER_CACHES].map((path) => join(homedir(), path)), ...moved];
}

/** pnpm cannot link to its store across mounts, so it would choose another and refuse the packages that are there. */
export function packageVariables(cwd: string): NodeJS.ProcessEnv {
  const { root, folder } = projectAt(cwd);
  const modules = [folder, root].map((each) => readText(join(each, 'node_modules/.modules.yaml'))).join('\n');
  const store = /^\s*"?storeDir"?: "?(.+)\/v\d+"?,?$/m.exec(modules)?.[1];
  return {
    ...(store && { npm_config_store_dir: store, pnpm_config_store_dir: store }),
    // nyc and tap would write into the home folder.
    SPAWN_WRAP_SHIM_ROOT: process.env.SPAWN_WRAP_SHIM_ROOT ?? tmpdir(),
  };
}

/** It asks from the home folder, so that no file in a repository can add a host. */
export async function packageHosts(): Promise<string[]> {
  // Corepack would download a manager only to ask it.
  const options = {
    cwd: homedir(),
    reject: false,
    timeout: 10_000,
    stdin: 'ignore',
    env: { COREPACK_ENABLE_NETWORK: '0' },
  } as const;
  const answers = await Promise.all(
    installedManagers().flatMap(({ program, asks = [] }) =>
      asks.map((args) => execa(program, args, options)),
    ),
  );
  return answers.flatMap(({ stdout }) => hostsIn(stdout));
}

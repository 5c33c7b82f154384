/** What the installed package managers need: their caches, and the registries that the user's own settings give them. */
import { execa } from 'execa';
import { mkdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { unlessSystemError } from '../base/errors';
import { findOnPath } from '../workspace/programs';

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

const ADDRESS = /https?:\/\/[^\s'",|]+|^[a-z\d-]+(?:\.[a-z\d-]+){2,}$/gm;

/** `host`, or `host:port` where the address names a port. */
export function hostsIn(text: string): string[] {
  return (text.match(ADDRESS) ?? []).flatMap((address) =>
    URL.canParse(address) ? new URL(address).host : address,
  );
}

/** It asks from the home folder, so that no file in a repository can add a host. */
export async function packageAccess(): Promise<{ caches: string[]; hosts: string[] }> {
  const home = homedir();
  const cache = process.platform === 'darwin' ? 'Library/Caches' : (process.env.XDG_CACHE_HOME ?? '.cache');
  const installed = MANAGERS.filter(({ program }) => findOnPath(program));
  const caches = installed.flatMap((manager) =>
    manager.caches.map((path) => resolve(home, path.replace('$CACHE', cache))),
  );
  for (const path of caches) unlessSystemError(() => mkdirSync(path, { recursive: true }));

  // Corepack would download a manager only to ask it.
  const options = {
    cwd: home,
    reject: false,
    timeout: 10_000,
    stdin: 'ignore',
    env: { COREPACK_ENABLE_NETWORK: '0' },
  } as const;
  const answers = await Promise.all(
    installed.flatMap(({ program, asks = [] }) => asks.map((args) => execa(program, args, options))),
  );
  return { caches, hosts: answers.flatMap(({ stdout }) => hostsIn(stdout)) };
}

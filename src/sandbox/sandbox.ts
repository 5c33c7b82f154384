/** Confines the agent, the checks and the hooks. docs/sandbox.md says what they may do. */
import { chmodSync, existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { unlessSystemError } from '../base/errors';
import { tryParseJson } from '../base/json';
import { shellWord } from '../base/text';
import { checkoutAt } from '../git/checkout';
import type { Command, Confinement, Launch } from '../process/confinement';
import type { Supervisor } from '../process/supervisor';
import type { SandboxLists } from '../workspace/configSchema';
import { readText, realPath } from '../workspace/files';
import { type Project, projectAt } from '../workspace/project';
import { userStateDir } from '../workspace/userState';
import { configuredPath } from './configuredPath';
import { hiddenCredentials } from './credentials';
import { type GitAccess, gitAccess } from './gitAccess';
import { INSIDE_MARK, type Job, JOB_FILE, REFUSALS_FILE } from './job';
import { packageAccess } from './packages';
import { readRefusals, type Refusal } from './refusals';

export interface SandboxOptions {
  project: Project;
  /** From the config. Paths may start with `~`, or at the project. */
  extra: SandboxLists;
  supervisor: Supervisor;
  onRefusal: (refusal: Refusal) => void;
}

const LOOPBACK = /^(?:localhost|127\.0\.0\.1):(\d+)$/;

export async function openSandbox(options: SandboxOptions): Promise<Confinement> {
  const packages = await packageAccess();
  let jobs = 0;
  return {
    confine: (launch) =>
      confine(options, packages, join(options.supervisor.scratch(), String(++jobs)), launch),
  };
}

async function confine(
  { project, extra, onRefusal }: SandboxOptions,
  packages: Awaited<ReturnType<typeof packageAccess>>,
  folder: string,
  { command, cwd, env, grants = {} }: Parameters<Confinement['confine']>[0],
): Promise<Launch> {
  const temporary = join(folder, 'tmp');
  mkdirSync(temporary, { recursive: true });
  const pathOf = (name: string): string => configuredPath(project, name);
  const credentials = hiddenCredentials(extra.read.map(pathOf));
  const { root } = projectAt(cwd);
  const checkout = checkoutAt(root);
  const git: GitAccess = checkout
    ? await gitAccess(checkout, grants.usesGit === true)
    : { write: [], keep: [] };

  // For a path that does not exist, sandbox-runtime would put a placeholder there.
  const existing = (paths: readonly string[]): { path: string; literal: true }[] =>
    paths.filter((path) => existsSync(path)).map((path) => ({ path: realPath(path), literal: true }));
  const kept = [...git.keep, ...(grants.keep ?? []), __dirname, userStateDir()];
  const hosts = [...packages.hosts, ...extra.hosts, ...(grants.hosts ?? [])].map((host) =>
    host.replace(LOOPBACK, '127.0.0.1:$1'),
  );
  const job: Job = {
    script: scriptFor(command, cwd, { TMPDIR: temporary, NODE_OPTIONS: env.NODE_OPTIONS }, hosts),
    config: {
      network: { allowedDomains: [...new Set(hosts)], deniedDomains: [], allowLocalBinding: true },
      filesystem: {
        allowWrite: existing([
          root,
          temporary,
          ...packages.caches,
          ...git.write,
          ...(grants.write ?? []),
          ...extra.write.map(pathOf),
        ]),
        denyWrite: existing(kept),
        denyRead: existing(credentials.paths),
      },
      allowPty: true,
      seccomp: { applyPath: seccompHelper() },
      javaAgentJarPath: join(__dirname, 'native/srt-proxy-agent.jar'),
    },
  };
  writeFileSync(join(folder, JOB_FILE), JSON.stringify(job));

  const shown = Object.entries(env).filter(
    ([name]) => !credentials.isHidden(name) || grants.variables?.includes(name),
  );
  return {
    command: [process.execPath, join(__dirname, 'sandbox.js'), folder],
    env: { ...Object.fromEntries(shown), ELECTRON_RUN_AS_NODE: '1', NODE_OPTIONS: undefined, TMPDIR: folder },
    finish() {
      git.finish?.();
      const lines = tryParseJson(readText(join(folder, REFUSALS_FILE)) ?? '[]') as string[] | undefined;
      for (const refusal of readRefusals(lines ?? [], kept)) onRefusal(refusal);
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

/** Without it, Unix sockets such as Docker's would stay open. A package may have lost its mode. */
function seccompHelper(): string {
  const path = join(__dirname, 'native', `apply-seccomp-${process.arch}`);
  unlessSystemError(() => chmodSync(path, 0o755));
  return path;
}

function scriptFor(
  command: Command,
  cwd: string,
  variables: NodeJS.ProcessEnv,
  hosts: readonly string[],
): string {
  // On Linux the sandbox has a loopback of its own, so each allowed port is passed through the proxy.
  const ports =
    process.platform === 'linux' ? new Set(hosts.flatMap((host) => LOOPBACK.exec(host)?.[1] ?? [])) : [];
  const forwards = [...ports].flatMap((port) => [
    'proxy=${HTTP_PROXY#http://}',
    `socat TCP-LISTEN:${port},bind=127.0.0.1,fork,reuseaddr "PROXY:127.0.0.1:127.0.0.1:${port},proxyport=\${proxy##*:},proxyauth=\${proxy%@*}" </dev/null >/dev/null 2>&1 &`,
    `while kill -0 $! && ! grep -q ':${Number(port).toString(16).toUpperCase().padStart(4, '0')} ' /proc/net/tcp; do sleep 0.01; done`,
  ]);
  const all = {
    ...variables,
    NO_PROXY: 'localhost,127.0.0.1,::1',
    no_proxy: 'localhost,127.0.0.1,::1',
    NODE_USE_ENV_PROXY: '1',
  };
  const words = typeof command === 'string' ? ['/bin/sh', '-c', command] : command;
  return [
    ...forwards,
    'unset ELECTRON_RUN_AS_NODE',
    ...Object.entries(all).flatMap(([name, value]) => (value ? `export ${name}=${shellWord(value)}` : [])),
    'export JAVA_TOOL_OPTIONS="$JAVA_TOOL_OPTIONS -Djava.io.tmpdir=$TMPDIR"',
    `cd ${shellWord(cwd)} && ${INSIDE_MARK} exec ${words.map(shellWord).join(' ')}`,
  ].join('\n');
}

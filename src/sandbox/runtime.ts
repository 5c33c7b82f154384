/** Confines a command with sandbox-runtime, in a process of its own (`main.ts`). */
import type { Access } from './access';
import type { Command, Launch, Unconfined } from '../process/confinement';
import { mkdirSync, writeFileSync, rmSync, chmodSync } from 'node:fs';
import { join } from 'node:path';
import { unlessSystemError } from '../base/errors';
import { tryParseJson } from '../base/json';
import { shellWord } from '../base/text';
import { isInside, realPath, readText } from '../workspace/files';
import { type Job, JOB_FILE, REFUSALS_FILE, INSIDE_MARK } from './job';

const LOOPBACK = /^(?:localhost|127\.0\.0\.1):(\d+)$/;

/** Without `allowed` hosts, the network stays open. Its `finish` returns the library's lines about refusals. */
export function withRuntime(
  { command, cwd, env }: Unconfined,
  { write, keep, hidden }: Access,
  folder: string,
  allowed?: readonly string[],
): Launch {
  const temporary = join(folder, 'tmp');
  mkdirSync(temporary, { recursive: true });
  const literal = (paths: readonly string[]): { path: string; literal: true }[] =>
    paths.map((path) => ({ path, literal: true }));
  const hosts = allowed && [...new Set(allowed.map((host) => host.replace(LOOPBACK, '127.0.0.1:$1')))];
  // Here a refusal beats whatever is allowed within it.
  const refused = keep.filter((path) => !isInside(path, realPath(cwd)));
  const job: Job = {
    script: scriptFor(
      command,
      cwd,
      { TMPDIR: hosts ? temporary : env.TMPDIR, NODE_OPTIONS: env.NODE_OPTIONS },
      hosts,
    ),
    config: {
      network: {
        allowedDomains: hosts as string[],
        deniedDomains: [],
        allowLocalBinding: true,
        allowAllUnixSockets: !hosts,
        // Only macOS can tell sockets apart by their path.
        allowUnixSockets: [temporary],
      },
      filesystem: {
        allowWrite: literal([temporary, ...write]),
        denyWrite: literal(refused),
        denyRead: literal(hidden),
      },
      allowPty: true,
      // On macOS, Go programs need trustd to verify a certificate.
      enableWeakerNetworkIsolation: true,
      seccomp: { applyPath: seccompHelper() },
      javaAgentJarPath: join(__dirname, 'native/srt-proxy-agent.jar'),
    },
  };
  writeFileSync(join(folder, JOB_FILE), JSON.stringify(job));
  return {
    command: [process.execPath, join(__dirname, 'sandbox.js'), folder],
    env: { ...env, ELECTRON_RUN_AS_NODE: '1', NODE_OPTIONS: undefined, TMPDIR: folder },
    finish() {
      const lines = tryParseJson(readText(join(folder, REFUSALS_FILE)) ?? '[]') as string[] | undefined;
      rmSync(folder, { recursive: true, force: true });
      return lines ?? [];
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
  hosts: readonly string[] | undefined,
): string {
  // On Linux the sandbox has a loopback of its own, so each allowed port is passed through the proxy.
  const ports =
    process.platform === 'linux' ? new Set(hosts?.flatMap((host) => LOOPBACK.exec(host)?.[1] ?? [])) : [];
  const forwards = [...ports].flatMap((port) => [
    'proxy=${HTTP_PROXY#http://}',
    `socat TCP-LISTEN:${port},bind=127.0.0.1,fork,reuseaddr "PROXY:127.0.0.1:127.0.0.1:${port},proxyport=\${proxy##*:},proxyauth=\${proxy%@*}" </dev/null >/dev/null 2>&1 &`,
    `while kill -0 $! && ! grep -q ':${Number(port).toString(16).toUpperCase().padStart(4, '0')} ' /proc/net/tcp; do sleep 0.01; done`,
  ]);
  const all = {
    ...variables,
    ...(hosts && {
      NO_PROXY: 'localhost,127.0.0.1,::1',
      no_proxy: 'localhost,127.0.0.1,::1',
      NODE_USE_ENV_PROXY: '1',
    }),
  };
  const words = typeof command === 'string' ? ['/bin/sh', '-c', command] : command;
  return [
    ...forwards,
    'unset ELECTRON_RUN_AS_NODE',
    ...Object.entries(all).flatMap(([name, value]) => (value ? `export ${name}=${shellWord(value)}` : [])),
    'export JAVA_TOOL_OPTIONS="$JAVA_TOOL_OPTIONS -Djava.io.tmpdir=${TMPDIR:-/tmp}"',
    `cd ${shellWord(cwd)} && ${INSIDE_MARK} exec ${words.map(shellWord).join(' ')}`,
  ].join('\n');
}

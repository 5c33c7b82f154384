/**
 * Confines files alone, on Linux. sandbox-runtime would insist on socat and ripgrep, which only its closed
 * network needs, and cannot open a folder within a read-only one.
 */
import { findOnPath } from '../workspace/programs';
import type { Unconfined, Launch } from '../process/confinement';
import { statSync } from 'node:fs';
import type { Access } from './access';

export function withBubblewrap({ command, cwd, env }: Unconfined, access: Access): Launch {
  const { write, keep, closed, hidden } = access;
  const mounts = [
    ...write.map((path) => ['--bind', path, path]),
    ...[...keep, ...closed].map((path) => ['--ro-bind', path, path]),
    ...hidden.map((path) =>
      statSync(path).isDirectory() ? ['--tmpfs', path] : ['--dev-bind', '/dev/null', path],
    ),
  ];
  const depthOf = (mount: string[]): number => mount.at(-1)?.length ?? 0;
  return {
    command: [
      findOnPath('bwrap') ?? 'bwrap',
      ...['--ro-bind', '/', '/', '--dev-bind', '/dev', '/dev', '--bind', '/proc', '/proc'],
      ...mounts.sort((a, b) => depthOf(a) - depthOf(b)).flat(),
      ...['--chdir', cwd, '--'],
      ...(typeof command === 'string' ? ['/bin/sh', '-c', command] : command),
    ],
    env,
  };
}

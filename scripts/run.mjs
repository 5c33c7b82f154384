import { spawnSync } from 'node:child_process';
import { resolve } from 'node:path';

export const ROOT = resolve(import.meta.dirname, '..');

/** Runs a command in view, and ends this script with its exit code if it fails. */
export function run(command, args, options) {
  const { status, error } = spawnSync(command, args, { cwd: ROOT, stdio: 'inherit', ...options });
  if (error) throw error;
  if (status !== 0) process.exit(status ?? 1);
}

export function runNpm(args, options) {
  // On Windows npm is a batch file, which only a shell can start.
  run('npm', args, { shell: process.platform === 'win32', ...options });
}

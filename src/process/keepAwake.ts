import { spawn } from 'node:child_process';
import { tmpdir } from 'node:os';
import { requireSystem } from './windows';

// Each lasts as long as `cat` does, which ends with Ralph, however that ends.
const KEEPERS: Partial<Record<NodeJS.Platform, [string, ...string[]]>> = {
  darwin: ['caffeinate', '-i', 'cat'],
  linux: ['systemd-inhibit', '--what=idle', '--who=Ralph', '--why=A run is in progress', 'cat'],
};

let holders = 0;

/** Keeps an idle machine from going to sleep, where the system allows. Returns the function that ends this. */
export function keepAwake(): () => void {
  const [program, ...args] = KEEPERS[process.platform] ?? [];
  const keeper =
    program === undefined
      ? undefined
      : spawn(program, args, { cwd: tmpdir(), stdio: ['pipe', 'ignore', 'ignore'] });
  keeper?.on('error', () => undefined).unref();
  keeper?.stdin.on('error', () => undefined);
  requireSystem(++holders > 0);
  return () => {
    keeper?.stdin.end();
    requireSystem(--holders > 0);
  };
}

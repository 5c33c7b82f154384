/** Single files of a working tree, whatever bytes their names have. */
import {
  type BigIntStats,
  copyFileSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  statSync,
  symlinkSync,
} from 'node:fs';
import { posix } from 'node:path';
import { unlessSystemError } from '../base/errors';
import { decodePaths, onDisk } from './paths';

export function statOf(root: string, path: string): BigIntStats | undefined {
  return unlessSystemError(() => lstatSync(onDisk(root, path), { bigint: true, throwIfNoEntry: false }));
}

/** Changes whenever the file is written. Empty where there is no file. */
export function stampOf(root: string, path: string): string {
  const stats = statOf(root, path);
  return stats ? `${stats.ino}:${stats.size}:${stats.mode}:${stats.mtimeNs}:${stats.ctimeNs}` : '';
}

/** Undefined for anything but a file of at most this size. */
export function readWorkingFile(root: string, path: string, largest = Infinity): Buffer | undefined {
  const stats = unlessSystemError(() => statSync(onDisk(root, path)));
  return stats?.isFile() && stats.size <= largest ? readFileSync(onDisk(root, path)) : undefined;
}

/** Copies a file or a link. Either side is a folder and a path in it. */
export function copyEntry([fromRoot, from]: [string, string], [toRoot, to]: [string, string]): void {
  const [source, target] = [onDisk(fromRoot, from), onDisk(toRoot, to)];
  mkdirSync(onDisk(toRoot, posix.dirname(to)), { recursive: true });
  rmSync(target, { force: true });
  if (lstatSync(source).isSymbolicLink()) symlinkSync(readlinkSync(source, 'buffer'), target);
  else copyFileSync(source, target);
}

/** The names in a folder. Those of folders end in a slash. */
export function namesIn(root: string, folder: string): string[] {
  const entries =
    unlessSystemError(() => readdirSync(onDisk(root, folder), { withFileTypes: true, encoding: 'latin1' })) ??
    [];
  return entries.map(
    (entry) => decodePaths(Buffer.from(entry.name, 'latin1')) + (entry.isDirectory() ? '/' : ''),
  );
}

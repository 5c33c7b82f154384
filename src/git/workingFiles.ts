/** Single files of a working tree, whatever bytes their names have. */
import {
  type BigIntStats,
  copyFileSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmdirSync,
  rmSync,
  statSync,
  symlinkSync,
} from 'node:fs';
import { posix } from 'node:path';
import { codeOf, unlessMissing, unlessSystemError } from '../base/errors';
import { renameFile } from '../workspace/rename';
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

/** Moves a file under another folder, which may be on another disk. */
export function moveEntry(fromRoot: string, toRoot: string, path: string, to = path): void {
  mkdirSync(onDisk(toRoot, posix.dirname(to)), { recursive: true });
  try {
    renameFile(onDisk(fromRoot, path), onDisk(toRoot, to));
  } catch (error) {
    if (codeOf(error) !== 'EXDEV') throw error;
    copyEntry([fromRoot, path], [toRoot, to]);
  }
  removeEntries(fromRoot, [path]);
}

/** Removes files, and the folders that they leave empty. */
export function removeEntries(root: string, paths: readonly string[]): void {
  for (const path of paths) unlessMissing(() => rmSync(onDisk(root, path), { force: true }));
  for (const first of new Set(paths.map((path) => posix.dirname(path)))) {
    // The first folder that still holds something ends the climb.
    unlessSystemError(() => {
      for (let folder = first; folder !== '.'; folder = posix.dirname(folder))
        rmdirSync(onDisk(root, folder));
    });
  }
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

/** The files in a folder, without those of a virtual environment, a cache or another repository. Undefined where there are more than `most`. */
export function filesUnder(
  root: string,
  top: string,
  isWanted: (path: string) => boolean,
  most: number,
): string[] | undefined {
  const all = [top];
  for (const path of all) {
    const names = path.endsWith('/') ? namesIn(root, path) : [];
    const isInstalled =
      names.includes('pyvenv.cfg') || names.includes('CACHEDIR.TAG') || names.includes('.git/');
    if (!isInstalled) for (const name of names.filter((each) => isWanted(path + each))) all.push(path + name);
    if (all.length > most) return undefined;
  }
  return all.filter((path) => !path.endsWith('/'));
}

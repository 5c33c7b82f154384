/** Copies the user's files into a worktree, by copy-on-write where the disk can. */
import { isUtf8 } from 'node:buffer';
import {
  constants,
  existsSync,
  readFileSync,
  readlinkSync,
  rmSync,
  statfsSync,
  type Stats,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { copyFile, lstat, mkdir, readdir, rm, utimes } from 'node:fs/promises';
import { basename, dirname, isAbsolute, join, resolve } from 'node:path';
import { codeOf, RalphError } from '../../base/errors';
import { formatBytes } from '../../base/text';
import { isInside, realPath } from '../../workspace/files';
import { relocateText, type Relocation } from './relocate';

// Two files that were written within this time may look as if they were written at once.
const CLOCK_TICK_MS = 20;
const LARGEST_RELOCATED = 1024 * 1024;

export interface MirrorOptions {
  signal: AbortSignal;
  relocation?: Relocation;
  /** Matches the paths of files that may hold the checkout's own. By default, any may. */
  holdsPaths?: RegExp;
  skips?: RegExp;
  /** If `from` itself is a link, so is `to`. By default it gets what the link leads to. */
  keepsLink?: boolean;
}

/** Makes `to` what `from` is. A file that has the time of its original already is left alone. */
export async function mirror(from: string, to: string, options: MirrorOptions): Promise<void> {
  const { signal, relocation, holdsPaths, skips } = options;
  const top = options.keepsLink ? resolve(from) : realPath(from);
  const copy = async (path: string, source: string, target: string): Promise<void> => {
    signal.throwIfAborted();
    const [stats, old] = await Promise.all([source, target].map(lstatIfThere));
    if (
      stats?.isFile() &&
      old?.isFile() &&
      Math.abs(stats.mtimeMs - old.mtimeMs) < 1 &&
      old.ctimeMs > stats.ctimeMs + CLOCK_TICK_MS
    )
      return;
    if (old && !(old.isDirectory() && stats?.isDirectory()))
      await rm(target, { recursive: true, force: true });
    if (stats?.isDirectory()) {
      await mkdir(target, { recursive: true });
      const names = new Set([...(await readdir(source)), ...(old ? await readdir(target) : [])]);
      const wanted = [...names].filter((name) => !skips?.test(`${path}/${name}`));
      await Promise.all(
        wanted.map((name) => copy(`${path}/${name}`, join(source, name), join(target, name))),
      );
    } else if (stats?.isSymbolicLink()) {
      symlinkSync(relocatedLink(source, top, relocation), target, 'junction');
    } else if (stats?.isFile()) {
      await copyFile(source, target, constants.COPYFILE_FICLONE);
      if (relocation && stats.size <= LARGEST_RELOCATED && (holdsPaths?.test(path) ?? true))
        relocateFile(target, relocation);
      await utimes(target, stats.atimeMs / 1000, stats.mtimeMs / 1000);
    }
  };
  await mkdir(dirname(to), { recursive: true });
  await copy(basename(from), top, resolve(to));
}

function lstatIfThere(path: string): Promise<Stats | undefined> {
  return lstat(path).catch((error: unknown) => {
    if (codeOf(error) !== 'ENOENT') throw error;
    return undefined;
  });
}

function relocatedLink(source: string, top: string, relocation: Relocation | undefined): string {
  const link = readlinkSync(source);
  if (!relocation) return link;
  if (isAbsolute(link)) return relocateText(link, relocation);
  const target = resolve(dirname(source), link);
  return isInside(relocation.from, target) || isInside(top, target) ? link : target;
}

function relocateFile(path: string, relocation: Relocation): void {
  const bytes = readFileSync(path);
  // On Windows, a Python script is a program with the interpreter's path in it.
  const encoding = path.endsWith('.exe') ? 'latin1' : isUtf8(bytes) && !bytes.includes(0) && 'utf8';
  if (!encoding || !bytes.includes(relocation.from)) return;
  const { mode } = statSync(path);
  rmSync(path);
  writeFileSync(path, relocateText(bytes.toString(encoding), relocation), { encoding, mode });
}

/** The files at a path that can be read. It stops counting at `mostFiles`. */
export async function measure(
  top: string,
  skips?: RegExp,
  mostFiles = Infinity,
): Promise<{ files: number; bytes: number; newestMs: number }> {
  const total = { files: 0, bytes: 0, newestMs: 0 };
  const add = async (path: string): Promise<void> => {
    const stats =
      total.files < mostFiles &&
      !skips?.test(path.replaceAll('\\', '/')) &&
      (await lstat(path).catch(() => undefined));
    if (!stats) return;
    if (stats.isDirectory()) {
      await Promise.all((await readdir(path).catch(() => [])).map((name) => add(join(path, name))));
      return;
    }
    total.files++;
    total.bytes += stats.size;
    total.newestMs = Math.max(total.newestMs, stats.mtimeMs);
  };
  await add(top);
  return total;
}

export function freeBytes(folder: string): number {
  if (!existsSync(folder)) return freeBytes(dirname(folder));
  const { bavail, bsize } = statfsSync(folder);
  return bavail * bsize;
}

/** A full disk would break the user's other programs too, so Ralph stops before that. */
export function assertRoom(folder: string, bytes: number): void {
  const free = freeBytes(folder);
  if (bytes > free)
    throw new RalphError(
      `Ralph's worktree needs ${formatBytes(bytes)} in ${folder}, and only ${formatBytes(free)} is free. Make room, or set XDG_CACHE_HOME to a folder on another disk, with no hidden folder in its path.`,
    );
}

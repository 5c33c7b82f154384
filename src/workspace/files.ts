import { createHash } from 'node:crypto';
import {
  chmodSync,
  chownSync,
  closeSync,
  existsSync,
  mkdirSync,
  openSync,
  readFileSync,
  readSync,
  realpathSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, sep } from 'node:path';
import { codeOf, RalphError, unlessMissing } from '../base/errors';
import { decode, decodeDocument, encode } from './encoding';
import { renameFile } from './rename';

export function readBytes(path: string): Buffer | undefined {
  return unlessMissing(() => readFileSync(path));
}

export function readText(path: string): string | undefined {
  const bytes = readBytes(path);
  return bytes && decode(bytes);
}

/** Refuses a file in another encoding. */
export function readDocument(path: string): string | undefined {
  const bytes = readBytes(path);
  return bytes && decodeDocument(bytes, basename(path));
}

export const DRAFT_SUFFIX = '.ralph-draft';

/** Where a file's next version is written first. A crash may leave one behind. */
function tempPathOf(path: string): string {
  return realPath(path) + DRAFT_SUFFIX;
}

// Not write-file-atomic: it takes a short write, as on a full disk, for a whole one, and so cuts the file.
function replaceFile(path: string, bytes: Buffer): void {
  const [draft, old] = [tempPathOf(path), statSync(path, { throwIfNoEntry: false })];
  try {
    writeFileSync(draft, bytes, { flush: true });
    if (old) chmodSync(draft, old.mode);
    if (old && process.getuid?.() === 0) chownSync(draft, old.uid, old.gid);
    renameFile(draft, realPath(path));
  } catch (error) {
    rmSync(draft, { force: true });
    throw error;
  }
}

/** Replaces the file in one step, so that a crash or a full disk leaves the old one. No bytes: no file. */
export function writeBytes(path: string, bytes: Buffer | undefined): void {
  try {
    if (bytes) {
      mkdirSync(dirname(path), { recursive: true });
      replaceFile(path, bytes);
    } else {
      rmSync(path, { force: true });
    }
  } catch (error) {
    const cause = codeOf(error);
    if (!cause || error instanceof TypeError) throw error;
    throw new RalphError(
      `Ralph could not write ${basename(path)} (${cause}). Check its permissions and the free disk space.`,
    );
  }
}

/** Writes in the encoding that the file has. */
export function writeText(path: string, text: string): void {
  writeBytes(
    path,
    rewritten(path, readBytes(path), () => text),
  );
}

/** A file's bytes with its text changed, in the encoding that it has. */
export function rewritten(
  path: string,
  bytes: Buffer | undefined,
  change: (text: string | undefined) => string,
): Buffer {
  return encode(change(bytes && decodeDocument(bytes, basename(path))), bytes);
}

export function sameBytes(a: Buffer | undefined, b: Buffer | undefined): boolean {
  return a && b ? a.equals(b) : a === b;
}

/** Resolves links, also for a path that does not exist yet. */
export function realPath(path: string): string {
  const real = unlessMissing(() => realpathSync.native(path));
  return real ?? (dirname(path) === path ? path : join(realPath(dirname(path)), basename(path)));
}

/** A relative path with forward slashes, as git and the journal write it. */
export function relativePath(root: string, path: string): string {
  return relative(root, path).split(sep).join('/');
}

export function isInside(folder: string, path: string): boolean {
  const route = relative(folder, path);
  return route !== '..' && !route.startsWith(`..${sep}`) && !isAbsolute(route);
}

export function writeIfChanged(path: string, bytes: Buffer | undefined): void {
  if (!sameBytes(readBytes(path), bytes)) writeBytes(path, bytes);
}

/** The first of `pathFor(1)`, `pathFor(2)`, … where nothing is yet. */
export function freePath(pathFor: (number: number) => string): string {
  let number = 1;
  while (existsSync(pathFor(number))) number++;
  return pathFor(number);
}

/** For Ralph's own state: no reader sees half a file, but it does not wait for the disk. */
export function writeState(path: string, content: Buffer | string, mode?: number): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(`${path}.new`, content, { mode });
  renameFile(`${path}.new`, path);
}

export function readRange(path: string, start: number, end: number): Buffer {
  const file = openSync(path, 'r');
  try {
    const bytes = Buffer.alloc(end - start);
    return bytes.subarray(0, readSync(file, bytes, 0, bytes.length, start));
  } finally {
    closeSync(file);
  }
}

export function fingerprint(bytes: Buffer | string | undefined): string | undefined {
  return bytes === undefined ? undefined : createHash('sha1').update(bytes).digest('hex');
}

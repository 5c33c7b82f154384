/** A copy of a small file, as JSON can hold it. */
import { chmodSync, lstatSync, mkdirSync, readlinkSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { dirname } from 'node:path';
import * as z from 'zod';
import { unlessSystemError } from '../../base/errors';
import { readWorkingFile } from '../../git/workingFiles';
import { writeBytes } from '../../workspace/files';

export const savedFileSchema = z.object({ bytes: z.base64(), mode: z.number(), link: z.string().optional() });

export type SavedFile = z.output<typeof savedFileSchema>;

export function readSaved(path: string): SavedFile | null {
  const stats = unlessSystemError(() => lstatSync(path));
  if (!stats) return null;
  const bytes = (unlessSystemError(() => readWorkingFile('', path, 16 * 1024 * 1024)) ?? '').toString(
    'base64',
  );
  const mode = unlessSystemError(() => statSync(path))?.mode ?? 0;
  return { bytes, mode, link: stats.isSymbolicLink() ? readlinkSync(path) : undefined };
}

export function isSameFile(a: SavedFile | null, b: SavedFile | null): boolean {
  return a?.bytes === b?.bytes && a?.mode === b?.mode && a?.link === b?.link;
}

export function writeSaved(path: string, saved: SavedFile | null): void {
  if (!saved || saved.link !== readSaved(path)?.link) rmSync(path, { force: true, recursive: true });
  if (!saved) return;
  mkdirSync(dirname(path), { recursive: true });
  if (saved.link && !readSaved(path)) symlinkSync(saved.link, path);
  if (isSameFile(saved, readSaved(path))) return;
  writeBytes(path, Buffer.from(saved.bytes, 'base64'));
  chmodSync(path, saved.mode);
}

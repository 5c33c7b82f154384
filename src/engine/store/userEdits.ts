/** What the user saves, creates, renames and deletes in the editor. The journal tells the run, with a copy of each version. */
import { createHash } from 'node:crypto';
import { join, posix } from 'node:path';
import { readBytes, relativePath, writeState } from '../../workspace/files';
import type { UserEdit } from '../protocol/state';
import type { Journal, ProjectContext } from './journal';

export interface FileEdit {
  /** Absolute. */
  path: string;
  /** Either is absent where there is no file. */
  before?: Buffer;
  after?: Buffer;
  /** A renamed file's old path. */
  from?: string;
}

export function fingerprint(bytes: Buffer | undefined): string | undefined {
  return bytes && createHash('sha1').update(bytes).digest('hex');
}

export function recordUserEdit(
  { project, journal }: ProjectContext,
  { path, before, after, from }: FileEdit,
): void {
  const copyOf = (bytes: Buffer): string => `saves/${fingerprint(bytes) ?? ''}`;
  for (const bytes of [before, after]) if (bytes) writeState(join(journal.dir, copyOf(bytes)), bytes);
  const edit = { path: relativePath(project.root, path), before: fingerprint(before) };
  journal.append(
    after
      ? { type: 'fileSaved', ...edit, copy: copyOf(after), from: from && relativePath(project.root, from) }
      : { type: 'fileDeleted', ...edit },
  );
}

export function userEditsSince(journal: Journal, time: string): UserEdit[] {
  journal.sync();
  return journal.state.userEdits.filter((edit) => edit.time >= time);
}

/** The fingerprint of the file as the edit left it. */
export function fingerprintAfter(edit: UserEdit): string | undefined {
  return edit.type === 'fileSaved' ? posix.basename(edit.copy) : undefined;
}

/** Undefined where the edit deleted the file, or its copy is damaged. */
export function bytesAfter({ dir }: Journal, edit: UserEdit): Buffer | undefined {
  const bytes = edit.type === 'fileSaved' ? readBytes(join(dir, edit.copy)) : undefined;
  return fingerprint(bytes) === fingerprintAfter(edit) ? bytes : undefined;
}

export function bytesBefore({ dir }: Journal, { before }: UserEdit): Buffer | undefined {
  const bytes = before === undefined ? undefined : readBytes(join(dir, 'saves', before));
  return fingerprint(bytes) === before ? bytes : undefined;
}

/** Files that the user saves in the editor during a run. The journal tells the run which they are. */
import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { readBytes, writeBytes } from '../../workspace/files';
import type { EventOf } from '../protocol/events';
import type { Journal } from './journal';

export type Save = EventOf<'fileSaved'>;

export function fingerprint(bytes: Buffer | undefined): string | undefined {
  return bytes && createHash('sha1').update(bytes).digest('hex');
}

/** `before` is the fingerprint of what the save replaced on disk. */
export function recordSave(journal: Journal, path: string, before: string | undefined, saved: Buffer): void {
  const copy = `runs/${journal.state.run?.start.run ?? 'none'}/saves/${fingerprint(saved) ?? ''}`;
  writeBytes(join(journal.dir, copy), saved);
  journal.append({ type: 'fileSaved', path, copy, before });
}

export function savesSince(journal: Journal, time: string): Save[] {
  journal.sync();
  return journal.state.run?.saves.filter((save) => save.time >= time) ?? [];
}

export function savedBytes(journal: Journal, save: Save): Buffer | undefined {
  return readBytes(join(journal.dir, save.copy));
}

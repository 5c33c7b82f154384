/** The fold of a long journal up to some line, so that opening it reads only what came later. It is only a cache. */
import { createHash } from 'node:crypto';
import { deserialize, serialize } from 'node:v8';
import { messageOf, unlessSystemError } from '../../base/errors';
import { readBytes, readRange, writeState } from '../../workspace/files';
import { JournalState, type SavedState } from '../protocol/state';

/** A journal has to have grown by this many bytes before a new checkpoint pays. */
export const CHECKPOINT_EVERY = 256 * 1024;

// The build fills this in from the fold's source, since other code may fold the same events differently.
const FOLD_ID = process.env.RALPH_FOLD_ID ?? '';
const SIZES = { checksum: 20, offset: 6, lastLines: 4096 };

export interface Checkpoint {
  state: JournalState;
  /** How many bytes of the journal it covers. */
  offset: number;
  damagedLines: number;
}

/** Holds only for this code, this content, and the journal that it was made from. */
function checksumOf(journalPath: string, inode: number, content: Buffer): Buffer {
  const offset = content.readUIntLE(0, SIZES.offset);
  const lastLines = readRange(journalPath, Math.max(0, offset - SIZES.lastLines), offset);
  return createHash('sha1').update(`${FOLD_ID} ${inode}`).update(lastLines).update(content).digest();
}

export function readCheckpoint(journalPath: string, inode: number): Checkpoint | undefined {
  const bytes = unlessSystemError(() => readBytes(`${journalPath}.checkpoint`));
  if (!bytes || bytes.length < SIZES.checksum + SIZES.offset) return undefined;
  const content = bytes.subarray(SIZES.checksum);
  if (!checksumOf(journalPath, inode, content).equals(bytes.subarray(0, SIZES.checksum))) return undefined;
  try {
    const [saved, damagedLines] = deserialize(content.subarray(SIZES.offset)) as [SavedState, number];
    return { state: JournalState.restore(saved), offset: content.readUIntLE(0, SIZES.offset), damagedLines };
  } catch (error) {
    // A newer Node has written it.
    if (messageOf(error).startsWith('Unable to deserialize')) return undefined;
    throw error;
  }
}

export function writeCheckpoint(
  journalPath: string,
  inode: number,
  { state, offset, damagedLines }: Checkpoint,
): void {
  const content = Buffer.concat([Buffer.alloc(SIZES.offset), serialize([state.save(), damagedLines])]);
  content.writeUIntLE(offset, 0, SIZES.offset);
  unlessSystemError(() =>
    writeState(
      `${journalPath}.checkpoint`,
      Buffer.concat([checksumOf(journalPath, inode, content), content]),
    ),
  );
}

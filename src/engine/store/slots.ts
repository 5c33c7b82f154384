/** Each checkout that has a story open has a slot: a folder for its recovery record, indexes and copies. */
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { unlessMissing } from '../../base/errors';
import { numbered, safeName } from '../../base/text';
import { freePath } from '../../workspace/files';
import type { Journal } from './journal';

/** Where the story in the user's own checkout keeps its recovery record. */
export const IN_PLACE_SLOT = 'checkout';

export const RECOVERY_RECORD = 'bench.json';

export function slotDir({ dir }: Journal, slot: string): string {
  return join(dir, 'work', slot);
}

/** A run is at work, or one has left a story unfinished in the user's files. */
export function isStoryOpen(journal: Journal): boolean {
  return (
    journal.isLive ||
    (journal.isInRepository && existsSync(join(slotDir(journal, IN_PLACE_SLOT), RECOVERY_RECORD)))
  );
}

export function temporarySlot(slot: string): string {
  return `${slot}-temporary`;
}

/** Those that have a recovery record. A temporary one comes before the one whose checkout it uses. */
export function openSlots(journal: Journal): string[] {
  const slots = unlessMissing(() => readdirSync(join(journal.dir, 'work'))) ?? [];
  return slots
    .filter((slot) => existsSync(join(slotDir(journal, slot), RECOVERY_RECORD)))
    .sort()
    .reverse();
}

/** A new folder for copies of files that git does not hold. It stays until the user removes it. */
export function freeCopiesDir({ dir }: Journal, run: string, name: string): string {
  return freePath((number) => numbered(join(dir, 'copies', run, safeName(name)), number));
}

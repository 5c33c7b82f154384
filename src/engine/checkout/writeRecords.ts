/** Puts Ralph's records into the files for a commit, and takes them out again if none comes. */
import { resolve } from 'node:path';
import { type Change, ignoredMatcher } from '../../git/status';
import { decode, encode, encodingOf } from '../../workspace/encoding';
import { sameBytes, writeIfChanged } from '../../workspace/files';
import type { LandingEvent } from '../protocol/events';
import { isInCheckout } from './managedPaths';
import { putBack } from './restoreManagedFiles';
import type { StoryCheckout } from './storyCheckout';
import { acceptSaves } from './ticks';

/** The new bytes of the PRD, the progress file and the like, by path. */
export type Records = Map<string, Buffer>;

/** A file's bytes with its text changed, in the encoding that it has. */
export function rewritten(bytes: Buffer | undefined, change: (text: string | undefined) => string): Buffer {
  return encode(change(bytes && decode(bytes)), bytes ? encodingOf(bytes) : 'utf-8');
}

/** Writes the records, and does `step`. They stay only if it gives a result. */
export async function withRecords<T>(
  checkout: StoryCheckout,
  event: LandingEvent,
  records: Records,
  step: () => Promise<T>,
): Promise<T> {
  const { root, managed } = checkout;
  acceptSaves(checkout);
  for (const path of records.keys())
    if (path !== checkout.paths.prd) managed.accept(path, managed.current(path));
  checkout.enter({ name: 'committing', event, records: [...records.keys()] });
  let result: T | undefined;
  try {
    for (const [path, bytes] of records) writeIfChanged(resolve(root, path), bytes);
    return (result = await step());
  } finally {
    if (result === undefined) undoRecords(checkout);
  }
}

/** If this fails, as on a full disk, the phase stays, and a later step or command does it. */
export function undoRecords(checkout: StoryCheckout): void {
  const { phase, managed } = checkout;
  if (phase.name !== 'committing') return;
  acceptSaves(checkout);
  for (const path of phase.records ?? [])
    if (!sameBytes(managed.current(path), managed.expected(path))) putBack(checkout, path);
  checkout.enter({ name: 'agent-running' });
}

/** The records that belong in a commit. */
export function committedRecords({ snapshot }: StoryCheckout, records: Records): Change[] {
  const isLeftOut = ignoredMatcher([...snapshot.ignored, ...(snapshot.flagged ?? [])]);
  return [...records.keys()]
    .filter((path) => isInCheckout(path) && !isLeftOut(path))
    .map((path) => ({ path, kind: 'modified' }));
}

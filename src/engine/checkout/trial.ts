/** A trial puts other versions of some files in the candidate's place for a while, so that tests can run on them. */
import { lutimesSync } from 'node:fs';
import { join } from 'node:path';
import { listed } from '../../base/text';
import { mayBeOn } from '../../git/checkout';
import { git } from '../../git/git';
import { copyIndex, type Entry, entryChanges, writeEntries } from '../../git/indexFile';
import { onDisk } from '../../git/paths';
import { restore } from '../../git/snapshot';
import { copyEntry, moveEntry, removeEntries, stampOf, statOf } from '../../git/workingFiles';
import { notice } from '../store/journal';
import { freeCopiesDir } from '../store/slots';
import type { Candidate } from './candidate';
import type { StoryCheckout } from './storyCheckout';

/** Paths that the story has changed, each with a text for it. Without one, it is as it was before the story. */
export type Swaps = ReadonlyMap<string, string | undefined>;

/** It happens in the checkout itself, where packages, links between workspaces and build caches are in place. */
export async function withSwappedFiles<T>(
  checkout: StoryCheckout,
  candidate: Candidate,
  swaps: Swaps,
  work: () => Promise<T>,
): Promise<T> {
  const { root, record, snapshot } = checkout;
  const changes = (await entryChanges(root, candidate.base, await candidate.tree())).filter(({ after }) =>
    swaps.has(after.path),
  );
  const entries: Entry[] = [];
  for (const { before } of changes) {
    const { path } = before;
    const input = swaps.get(path);
    const id =
      input &&
      (await git(root, ['hash-object', '-w', `--path=${path}`, '--stdin'], { input: Buffer.from(input) }));
    entries.push(id ? { path, id, mode: '100644' } : before);
  }
  const index = `${snapshot.index}.trial`;
  copyIndex(candidate.index, index);
  await writeEntries(root, index, entries);

  const paths = entries.map(({ path }) => path);
  const trial = { paths, setAside: paths.filter((path) => isFile(root, path)) };
  record.trial = trial;
  checkout.hasHadTrial = true;
  checkout.save();
  try {
    for (const [number, path] of trial.setAside.entries())
      moveEntry(root, asideDir(checkout), path, String(number));
    const written = entries.filter(({ mode }) => Number(mode) > 0);
    await restore(
      root,
      index,
      written.map(({ path }) => ({ path, kind: 'modified' })),
    );
    // Python takes its compiled copy for current if a file has the same size and second.
    for (const { path } of written.filter((entry) => entry.path.endsWith('.py'))) touch(root, path, 1000);
    record.trial = { ...trial, stamps: Object.fromEntries(paths.map((path) => [path, stampOf(root, path)])) };
    checkout.save();
    return await work();
  } finally {
    endTrial(checkout);
  }
}

/** Brings the candidate's files back, also after a crash. Whatever was written over a swapped file is kept. */
export function endTrial(checkout: StoryCheckout): void {
  const { root, record, journal } = checkout;
  if (!record.trial) return;
  const { paths, setAside, stamps } = record.trial;
  const aside = asideDir(checkout);
  // A file that is not aside has not left yet, or is back already.
  const inPlace = new Set(setAside.filter((_, number) => !statOf(aside, String(number))));
  if (!mayBeOn(record.checkout, record.snapshot.branch)) return handOver(checkout, setAside);
  const swapped = paths.filter((path) => !inPlace.has(path) && isFile(root, path));
  const overwritten = swapped.filter((path) => stampOf(root, path) !== stamps?.[path]);
  if (overwritten.length > 0) {
    const dir = freeCopiesDir(journal, record.run, record.ref.story);
    for (const path of overwritten) copyEntry([root, path], [dir, `${path}.saved`]);
    notice(
      checkout,
      `Something wrote to ${listed(overwritten)} while Ralph had an older version there for a test run. The story's version is back, and what was written is in ${dir}`,
    );
  }
  removeEntries(root, swapped);
  for (const [number, path] of setAside.entries()) {
    if (inPlace.has(path)) continue;
    // A build tool must see that it is newer than whatever the trial has built.
    touch(aside, String(number));
    moveEntry(aside, root, String(number), path);
  }
  record.trial = undefined;
  checkout.save();
}

/** The user has gone to another branch meanwhile, whose files Ralph must leave alone. */
function handOver(checkout: StoryCheckout, setAside: readonly string[]): void {
  const { record, journal } = checkout;
  const dir = freeCopiesDir(journal, record.run, record.ref.story);
  const left = [...setAside.entries()].filter(([number]) => statOf(asideDir(checkout), String(number)));
  if (left.length > 0)
    notice(
      checkout,
      `You have left the branch of ${record.ref.story} while Ralph had its files aside for a test run. The story's version of ${listed(left.map(([, path]) => path))} is in ${dir}`,
    );
  for (const [number, path] of left) moveEntry(asideDir(checkout), dir, String(number), `${path}.saved`);
  record.trial = undefined;
  checkout.save();
}

/** Files wait there under numbers, because `node --test` looks for tests in git's folder too. */
function asideDir({ dir }: StoryCheckout): string {
  return join(dir, 'trial');
}

function isFile(root: string, path: string): boolean {
  return statOf(root, path)?.isDirectory() === false;
}

function touch(root: string, path: string, aheadMs = 0): void {
  const time = new Date(Date.now() + aheadMs);
  lutimesSync(onDisk(root, path), time, time);
}

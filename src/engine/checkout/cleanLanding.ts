/** A story that leaves nothing uncommitted spares the next one its first look at the files, which is slow in a large repository. */
import { mayBeOn } from '../../git/checkout';
import { indexStamp } from '../../git/ownIndex';
import type { Difference, Snapshot } from '../../git/snapshot';
import type { Change } from '../../git/status';
import { userEditsSince } from '../store/userEdits';
import type { RepoSession } from './session';
import type { StoryCheckout } from './storyCheckout';

const FRESH_MS = 500;

export interface Look {
  time: string;
  difference: Difference;
}

/** The last look before a commit that holds all that it found. */
export interface CleanLanding extends Look {
  snapshot: Snapshot;
  /** How many commands the run had started by then. */
  commands: number;
}

/** For a commit that no hook has seen, and whose index is now the checkout's. */
export function cleanLanding(
  { supervisor }: RepoSession,
  { lastLook, snapshot, record }: StoryCheckout,
  commit: string,
  committed: readonly Change[],
): CleanLanding | undefined {
  const paths = new Set(committed.map(({ path }) => path));
  if (!lastLook?.difference.changes.every(({ path }) => paths.has(path))) return undefined;
  return {
    ...lastLook,
    snapshot: { ...snapshot, head: commit, tree: commit, indexStamp: indexStamp(record.checkout) },
    commands: supervisor.commands,
  };
}

/** No command has run since, nobody has used git or the editor, and the run has not waited. */
export function isStillClean({ supervisor, checkout, journal }: RepoSession, landing: CleanLanding): boolean {
  return (
    supervisor.commands === landing.commands &&
    indexStamp(checkout) === landing.snapshot.indexStamp &&
    mayBeOn(checkout, landing.snapshot.branch) &&
    userEditsSince(journal, landing.time).length === 0 &&
    Date.now() - Date.parse(landing.time) < FRESH_MS
  );
}

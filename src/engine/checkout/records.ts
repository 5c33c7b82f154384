/** What Ralph writes beside a story's code: the tick, the progress entry and the worklog. */
import { resolve } from 'node:path';
import { ifPossible, RalphError } from '../../base/errors';
import { oneLine } from '../../base/text';
import { today } from '../../base/time';
import { type Change, ignoredMatcher } from '../../git/status';
import { findAgain } from '../../prd/ids';
import type { Prd } from '../../prd/model';
import { isUnreadable } from '../../prd/readable';
import { applyEdits } from '../../prd/text';
import { noteEdits, type Proof, recordsProof, tickEdits } from '../../prd/write';
import { readText, writeText } from '../../workspace/files';
import { prdFrom, readPrd } from '../../workspace/prdFile';
import { type ProgressEntry, withEntry } from '../../workspace/progress';
import { isOmp, recordPaths } from './managedPaths';
import { acceptSaves, putBack } from './restoreManagedFiles';
import type { StoryCheckout } from './storyCheckout';
import type { StoryToBuild, VerifiedStory } from './verifiedStory';
import { wantsWorklog, worklogPath } from './worklog';

const MOST_FILES = 12;

export function writeRecords({ root, paths }: StoryCheckout, verified: VerifiedStory): void {
  const { prd, kind } = verified;
  const [prdPath, progressPath] = [resolve(root, paths.prd), resolve(root, paths.progress)];
  if (kind === 'done' || kind === 'approved') {
    const text = readText(prdPath) ?? '';
    writeText(prdPath, withTick(text === prd.text ? prd : prdFrom(prdPath, text), verified));
  }
  writeText(progressPath, withEntry(readText(progressPath), prd.title, entryOf(verified)));
}

/** Returns the worklog's path and what it held before, if the project keeps worklogs. */
export function writeWorklog(
  checkout: StoryCheckout,
  verified: VerifiedStory,
): { path: string; before?: Buffer } | undefined {
  const path = worklogPath(checkout.paths, verified.story.id);
  if (!wantsWorklog(checkout.root, checkout.paths)) return undefined;
  const before = checkout.managed.current(path);
  const { heading, body, patterns = [] } = entryOf(verified);
  const lines = [...reviewLines(verified), ...patterns.map((pattern) => `Learned: ${pattern}`)];
  const parts = [
    before?.toString().trimEnd(),
    `# ${oneLine(heading)}`,
    body,
    lines.map((line) => `- ${line}`).join('\n'),
  ];
  writeText(resolve(checkout.root, path), `${parts.filter(Boolean).join('\n\n')}\n`);
  return { path, before };
}

/** The PRD and the progress file, where they belong in a commit. */
export function recordChanges({ paths, managed, snapshot }: StoryCheckout): Change[] {
  const isIgnored = ignoredMatcher(snapshot.ignored);
  return recordPaths(paths)
    .filter((path) => !isIgnored(path) && managed.current(path))
    .map((path) => ({ path, kind: 'modified' }));
}

export function undoRecords(checkout: StoryCheckout): void {
  const { managed, paths } = checkout;
  acceptSaves(checkout);
  for (const path of managed.changed().filter((each) => each === paths.prd || each === paths.progress))
    putBack(checkout, path);
}

/** Adds a final failure to the story's `notes`, where it has that key. */
export function writeFailureNote(root: string, { story, ref }: StoryToBuild, note: string): void {
  const path = resolve(root, ref.prd);
  // The journal has the reason too, so a note that cannot be written stops nothing.
  ifPossible(() => {
    const prd = readPrd(path);
    const current = findAgain(story, prd);
    const edits = current ? noteEdits(prd, current, note) : [];
    if (edits.length > 0) writeText(path, applyEdits(prd.text, edits));
  });
}

export function passedChecks({ checks }: VerifiedStory): string[] {
  return checks.filter(({ outcome }) => outcome === 'passed').map(({ command }) => command);
}

function filesOf({ changes }: VerifiedStory): string {
  const more = changes.length > MOST_FILES ? ` and ${changes.length - MOST_FILES} more` : '';
  return (
    changes
      .slice(0, MOST_FILES)
      .map(({ path }) => path)
      .join(', ') + more
  );
}

function reviewLines({ review }: VerifiedStory): string[] {
  return review?.criteria.map(({ criterion, evidence }) => oneLine(`${criterion}: ${evidence}`)) ?? [];
}

function entryOf(verified: VerifiedStory): ProgressEntry {
  const { story, verdict, kind, changes } = verified;
  const body = [
    verdict.summary,
    kind === 'awaits-review' && "Waiting for a person's review.",
    kind === 'approved' && 'Approved by a person.',
    changes.length > 0 && `Files: ${filesOf(verified)}`,
    `Checks: ${passedChecks(verified).join(', ') || 'none (unchecked)'}`,
  ];
  const heading = `${today()} - ${story.id}: ${story.title}`;
  return { heading, body: body.filter(Boolean).join('\n'), patterns: verdict.patterns };
}

/** `prd` is the file as it is now, which the user may have edited since the story began. */
function withTick(prd: Prd, verified: VerifiedStory): string {
  const isSameList = !verified.story.idSpan && prd.stories.length === verified.prd.stories.length;
  const story =
    findAgain(verified.story, prd) ??
    (isSameList ? prd.stories[verified.prd.stories.indexOf(verified.story)] : undefined);
  if (!story || isUnreadable(prd)) {
    throw new RalphError(
      `${verified.story.id} is finished, but Ralph cannot find it in ${verified.ref.prd} any more to tick it. Put it back, or fix the file.`,
    );
  }
  const proof = recordsProof(prd) || isOmp(verified.ref) ? proofOf(verified) : undefined;
  return applyEdits(prd.text, tickEdits(prd, story, proof));
}

function proofOf(verified: VerifiedStory): Proof {
  const evidence = [
    ...passedChecks(verified).map((command) => `${command} passed`),
    ...reviewLines(verified),
  ];
  const unchecked = `Unchecked: no check ran. Changed ${filesOf(verified) || 'nothing'}`;
  return { at: new Date().toISOString(), evidence: evidence.length > 0 ? evidence : [unchecked] };
}

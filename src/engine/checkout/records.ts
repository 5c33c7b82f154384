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
import type { Job } from '../run/context';
import type { Verified } from './land';
import { isOmp, recordPaths } from './managedPaths';
import { acceptSaves, putBack } from './restoreManagedFiles';
import type { Bench } from './storyCheckout';
import { wantsWorklog, worklogPath } from './worklog';

const MOST_FILES = 12;

export function writeRecords(job: Job, { root, paths }: Bench, verified: Verified): void {
  const [prdPath, progressPath] = [resolve(root, paths.prd), resolve(root, paths.progress)];
  if (verified.ticks && !job.isExtra) {
    const text = readText(prdPath) ?? '';
    writeText(prdPath, withTick(job, text === job.prd.text ? job.prd : prdFrom(prdPath, text), verified));
  }
  writeText(progressPath, withEntry(readText(progressPath), job.prd.title, entryOf(job, verified)));
}

/** Returns the worklog's path and what it held before, if the project keeps worklogs. */
export function writeWorklog(
  job: Job,
  bench: Bench,
  verified: Verified,
): { path: string; before?: Buffer } | undefined {
  const path = worklogPath(bench.paths, job.story.id);
  if (!wantsWorklog(bench.root, bench.paths)) return undefined;
  const before = bench.own.current(path);
  const { heading, body, patterns = [] } = entryOf(job, verified);
  const lines = [...reviewLines(verified), ...patterns.map((pattern) => `Learned: ${pattern}`)];
  const parts = [
    before?.toString().trimEnd(),
    `# ${oneLine(heading)}`,
    body,
    lines.map((line) => `- ${line}`).join('\n'),
  ];
  writeText(resolve(bench.root, path), `${parts.filter(Boolean).join('\n\n')}\n`);
  return { path, before };
}

/** The PRD and the progress file, where they belong in a commit. */
export function recordChanges({ paths, own, snapshot }: Bench): Change[] {
  const isIgnored = ignoredMatcher(snapshot.ignored);
  return recordPaths(paths)
    .filter((path) => !isIgnored(path) && own.current(path))
    .map((path) => ({ path, kind: 'modified' }));
}

export function undoRecords(bench: Bench): void {
  const { own, paths } = bench;
  acceptSaves(bench);
  for (const path of own.changed().filter((each) => each === paths.prd || each === paths.progress))
    putBack(bench, path);
}

/** Adds a final failure to the story's `notes`, where it has that key. */
export function writeFailureNote(root: string, { story, ref }: Job, note: string): void {
  const path = resolve(root, ref.prd);
  // The journal has the reason too, so a note that cannot be written stops nothing.
  ifPossible(() => {
    const prd = readPrd(path);
    const current = findAgain(story, prd);
    const edits = current ? noteEdits(prd, current, note) : [];
    if (edits.length > 0) writeText(path, applyEdits(prd.text, edits));
  });
}

export function passedChecks({ checks }: Verified): string[] {
  return checks.filter(({ outcome }) => outcome === 'passed').map(({ command }) => command);
}

function filesOf({ changes }: Verified): string {
  const more = changes.length > MOST_FILES ? ` and ${changes.length - MOST_FILES} more` : '';
  return (
    changes
      .slice(0, MOST_FILES)
      .map(({ path }) => path)
      .join(', ') + more
  );
}

function reviewLines({ review }: Verified): string[] {
  return review?.criteria.map(({ criterion, evidence }) => oneLine(`${criterion}: ${evidence}`)) ?? [];
}

function entryOf({ story, attempt }: Job, verified: Verified): ProgressEntry {
  const { verdict, ticks, changes } = verified;
  const body = [
    verdict.summary,
    !ticks && "Waiting for a person's review.",
    attempt === 0 && 'Approved by a person.',
    changes.length > 0 && `Files: ${filesOf(verified)}`,
    `Checks: ${passedChecks(verified).join(', ') || 'none (unchecked)'}`,
  ];
  const heading = `${today()} - ${story.id}: ${story.title}`;
  return { heading, body: body.filter(Boolean).join('\n'), patterns: verdict.patterns };
}

function withTick(job: Job, prd: Prd, verified: Verified): string {
  const isSameList = !job.story.idSpan && prd.stories.length === job.prd.stories.length;
  const story =
    findAgain(job.story, prd) ?? (isSameList ? prd.stories[job.prd.stories.indexOf(job.story)] : undefined);
  if (!story || isUnreadable(prd)) {
    throw new RalphError(
      `${job.story.id} is finished, but Ralph cannot find it in ${job.ref.prd} any more to tick it. Put it back, or mend the file.`,
    );
  }
  const proof = recordsProof(prd) || isOmp(job.stream.paths) ? proofOf(verified) : undefined;
  return applyEdits(prd.text, tickEdits(prd, story, proof));
}

function proofOf(verified: Verified): Proof {
  const evidence = [
    ...passedChecks(verified).map((command) => `${command} passed`),
    ...reviewLines(verified),
  ];
  const unchecked = `Unchecked: no check ran. Changed ${filesOf(verified) || 'nothing'}`;
  return { at: new Date().toISOString(), evidence: evidence.length > 0 ? evidence : [unchecked] };
}

/** Records verified work: the tick, the progress entry and the commit, all or none. */
import { resolve } from 'node:path';
import type { Verdict } from '../../agents/verdict';
import type { Range } from '../../git/history';
import { type Change, ignoredMatcher } from '../../git/status';
import { findAgain } from '../../prd/ids';
import type { Prd } from '../../prd/model';
import { isUnreadable } from '../../prd/readable';
import { applyEdits, oneLine } from '../../prd/text';
import { type Proof, recordsProof, tickEdits } from '../../prd/write';
import { RalphError } from '../../workspace/errors';
import { readText, writeText } from '../../workspace/files';
import { prdFrom } from '../../workspace/prdFile';
import { withEntry } from '../../workspace/progress';
import type { Job } from '../context';
import { type CheckResult, type Failure, type LandingEvent, type Review } from '../journal/events';
import type { Transcript } from '../journal/transcript';
import type { Bench } from './bench';
import { commitChanges, type Subject } from './commit';
import { isInCheckout, isOmp } from './ownPaths';
import { acceptSaves, putBack } from './reclaimFiles';

/** Work that has passed everything that Ralph can check. */
export interface Verified {
  changes: Change[];
  checks: CheckResult[];
  review?: Review;
  verdict: Verdict;
  /** False while a person still has to approve. */
  ticks: boolean;
  subject?: Subject;
}

export type Landing = { commit?: string; work: Range } | { failure: Failure };

export async function land(job: Job, bench: Bench, verified: Verified, log: Transcript): Promise<Landing> {
  const { paths, own, snapshot } = bench;
  const undo = (): void => {
    acceptSaves(bench);
    for (const path of own.changed().filter((each) => each === paths.prd || each === paths.progress))
      putBack(bench, path);
  };
  bench.record.landing = landingEvent(job, verified);
  bench.save();
  try {
    writeRecords(job, bench, verified);
    if (!job.stream.run.settings.commit) return { work: await bench.keep('kept', verified.changes) };
    const isIgnored = ignoredMatcher(snapshot.ignored);
    const records = [paths.prd, paths.progress].filter(
      (path) => isInCheckout(path) && !isIgnored(path) && own.current(path),
    );
    const changes = [...verified.changes, ...records.map((path): Change => ({ path, kind: 'modified' }))];
    const result = await commitChanges(job, bench, changes, log, verified.subject);
    if ('commit' in result)
      return { commit: result.commit, work: { from: snapshot.head, to: result.commit } };
    undo();
    return result;
  } catch (error) {
    undo();
    throw error;
  }
}

export function landingEvent({ ref }: Job, { ticks, verdict, changes, checks }: Verified): LandingEvent {
  if (!ticks) {
    const reason = verdict.reason || 'The story asks for a person to review it.';
    return { type: 'storyNeedsReview', ...ref, reason, awaits: 'commit' };
  }
  const files = changes.slice(0, 200).map(({ path }) => path);
  const { summary, patterns } = verdict;
  return {
    type: 'storyDone',
    ...ref,
    files,
    unchecked: passedChecks(checks).length === 0,
    summary,
    patterns,
  };
}

function writeRecords(job: Job, { root, paths }: Bench, verified: Verified): void {
  const [prdPath, progressPath] = [resolve(root, paths.prd), resolve(root, paths.progress)];
  if (verified.ticks) {
    const text = readText(prdPath) ?? '';
    writeText(prdPath, withTick(job, text === job.prd.text ? job.prd : prdFrom(prdPath, text), verified));
  }
  const { story, prd } = job;
  const files = verified.changes.map(({ path }) => path);
  const body = [
    verified.verdict.summary,
    verified.ticks ? '' : "Waiting for a person's review.",
    files.length > 0
      ? `Files: ${files.slice(0, 12).join(', ')}${files.length > 12 ? ` and ${files.length - 12} more` : ''}`
      : '',
    `Checks: ${passedChecks(verified.checks).join(', ') || 'none (unchecked)'}`,
  ];
  const heading = `${new Date().toISOString().slice(0, 10)} - ${story.id}: ${verified.subject?.title ?? story.title}`;
  const entry = { heading, body: body.filter(Boolean).join('\n'), patterns: verified.verdict.patterns };
  writeText(progressPath, withEntry(readText(progressPath), prd.title, entry));
}

function passedChecks(checks: readonly CheckResult[]): string[] {
  return checks.filter(({ outcome }) => outcome === 'passed').map(({ command }) => command);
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

function proofOf({ checks, review, changes }: Verified): Proof {
  const evidence = [
    ...passedChecks(checks).map((command) => `${command} passed`),
    ...(review?.criteria.map(({ criterion, evidence }) => oneLine(`${criterion}: ${evidence}`)) ?? []),
  ];
  const unchecked = `Unchecked: no check ran. Changed ${
    changes
      .slice(0, 12)
      .map(({ path }) => path)
      .join(', ') || 'nothing'
  }`;
  return { at: new Date().toISOString(), evidence: evidence.length > 0 ? evidence : [unchecked] };
}

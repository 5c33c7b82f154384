/** What a builder is told of the attempts before it. */
import { fenced, firstBytes, lastBytes } from '../../../agents/promptText';
import type { Verdict } from '../../../agents/verdict';
import { hasProblem } from '../../../base/errors';
import { oneLine, shorten } from '../../../base/text';
import type { Change } from '../../../git/status';
import type { AttemptRecord } from '../../protocol/storyRecord';
import type { Failure } from '../../protocol/values';

// In bytes.
const ROOM = { reports: 2000, failure: 5200, files: 900 };

export interface EarlierWork {
  /** Oldest first. */
  attempts: readonly AttemptRecord[];
  /** What the story has changed in the files so far. */
  changes: readonly Change[];
  /** That comes from a run that was cut short. */
  isResumed?: boolean;
  /** A check that failed before the first story, and that this one has to fix. */
  inherited?: Failure;
  /** The whole output of the last failure, where the agent may read it. */
  log?: string;
  /** A picture of the page that failed. */
  picture?: string;
  mayFormatPrd?: boolean;
  /** The commit of work that was set aside. */
  kept?: string;
}

/** The last attempt that a stop or a crash did not cut short, if it failed. */
export function lastFailed(attempts: readonly AttemptRecord[]): AttemptRecord | undefined {
  const last = attempts.findLast(
    ({ end }) => end && (end.failure ?? end.agent ?? end.summary ?? end.checks[0]),
  );
  return last?.end?.failure && last;
}

export function refinementLead({ refinement, about }: { refinement?: string; about?: string }): string {
  return refinement
    ? [
        '# This is a follow-up',
        refinement,
        about &&
          `It is about the commit ${about.slice(0, 12)}, which "git show ${about.slice(0, 12)}" shows.`,
        'The story below is built already, and its code is in the project. The request above is the whole task now. Where it differs from the story, the request counts. All else that the story asks for must still hold.',
      ]
        .filter(Boolean)
        .join('\n\n')
    : '';
}

export function userNote({ note }: { note?: string }): string {
  return note ? `# A note from the person who wrote the story\n\n${note}` : '';
}

export function earlierWorkText({
  attempts,
  changes,
  isResumed,
  inherited,
  log,
  picture,
  mayFormatPrd,
  kept,
}: EarlierWork): string {
  const failed = lastFailed(attempts);
  // The markers have gone with the work, if that no longer applied after a stop.
  const isMoot = failed?.end?.failure?.isConflict && failed !== attempts.at(-1) && changes.length === 0;
  const last = isMoot ? undefined : failed?.end?.failure;
  const failure = last ?? inherited;
  const isSentBack = !!last && hasProblem(last, 'sent-back');
  const files = firstBytes(
    changes.map(({ kind, path }) => `- ${kind}: ${path}`).join('\n'),
    ROOM.files,
    'the output of `git status`',
  );
  const reports = attempts.flatMap(({ end }, index) => {
    // The last failure has a section of its own.
    const ending =
      end?.failure && end !== failed?.end ? ` It failed: ${shorten(oneLine(end.failure.reason), 200)}` : '';
    const report = end?.summary ? ` Its report: ${shorten(oneLine(end.summary), 600)}` : '';
    return report || ending ? `- Attempt ${index + 1}.${report}${ending}` : [];
  });
  const state = files
    ? `${isResumed ? 'This story is resumed: an earlier run began it. ' : ''}These files hold the work on it so far. Read them, and go on from there:\n\n${files}`
    : attempts.length > 0 &&
      `None of the earlier work on this story is in the files, so start from the code as it is.${kept ? ` "git show ${kept}" shows that work.` : ''}`;
  if (isSentBack && state)
    return `# Earlier work on this story\n\n${state}\n\n# The checks pass, but the story is not proven yet\n\n${firstBytes(last.detail ?? '', ROOM.failure)}`;
  return [
    state && `# Earlier work on this story\n\n${state}`,
    lastBytes(reports.join('\n'), ROOM.reports),
    failure &&
      (last?.isConflict
        ? '# Other work has landed meanwhile'
        : last
          ? '# The last attempt failed'
          : '# A check fails already, and this story has to fix it too'),
    failure && firstBytes(failure.reason, 600),
    failure?.detail &&
      (failure.isConflict ? failure.detail : fenced(lastBytes(failure.detail, ROOM.failure))),
    failure?.detail && !failure.isConflict && log && `The whole output is in ${log}`,
    last?.picture && picture && `A picture of the page at that moment is in ${picture}`,
    mayFormatPrd &&
      'If that is about how the PRD is formatted, you may run the formatter on it. Change none of its words.',
  ]
    .filter(Boolean)
    .join('\n\n');
}

/** The progress entry tells of all of a story's attempts, since a later one often only fixes a detail. */
export function withEarlierReports(verdict: Verdict, attempts: readonly AttemptRecord[]): Verdict {
  const ends = attempts.flatMap(({ end }) => end ?? []);
  const summaries = [...new Set([...ends.map(({ summary }) => summary), verdict.summary])].filter(
    (summary) => summary !== undefined && summary !== '',
  );
  const last = summaries.pop() ?? '';
  return {
    ...verdict,
    summary: [
      last,
      ...summaries.slice(-4).map((summary) => `An earlier attempt: ${shorten(oneLine(summary ?? ''), 500)}`),
    ].join('\n'),
    patterns: [...new Set([...ends.flatMap(({ patterns = [] }) => patterns), ...verdict.patterns])].slice(
      -20,
    ),
  };
}

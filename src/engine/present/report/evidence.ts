/** The part of the report that says, story by story, what Ralph has seen and what the user has decided. */
import { posix } from 'node:path';
import { capitalised } from '../../../base/text';
import { isOnlySentBack, proofOfBuild, testedResultsOf } from '../../protocol/proof';
import { type Decision, isBuilt, resultsOf, type StoryRecord } from '../../protocol/storyRecord';
import type { Evidence, Gap } from '../../protocol/values';
import { checkText, criterionViews, gapsOf, PROOF_MEANINGS, testText } from '../evidence';
import { attemptName, type StoryView } from '../stories';
import { link, type ReportLinks } from './links';
import { nameOf } from './stories';
import { bullets, list, paragraphs, reportText, section, table } from './text';
import { firstBytes, fenced } from '../../../agents/promptText';
import { plainText } from '../../../base/terminalText';
import { maskSecrets } from '../../../secrets/secrets';

const LONGEST_FAILURE = 2000;

export function evidence(views: readonly StoryView[], links: ReportLinks): string {
  return paragraphs(
    views.map((view) => {
      const { record, proof } = view;
      if (!record) return undefined;
      const body = paragraphs([
        proof && `**${capitalised(proof)}.** ${PROOF_MEANINGS[proof]}`,
        ...criterionBlocks(view, links),
        list(gapsOf(view).flatMap((gap) => (gap.criterion === undefined ? gapLine(gap, links) : []))),
        recordText(
          record,
          links,
          criterionViews(view).flatMap(({ test }) => test?.name ?? []),
        ),
      ]);
      return section(`### ${nameOf(view)}`, body);
    }),
  );
}

/** `shownTests` are named with the criteria already. */
export function recordText(
  record: StoryRecord,
  { picture, transcript }: ReportLinks,
  shownTests: readonly string[] = [],
): string {
  const results = resultsOf(record).reverse();
  const checks = (
    record.state === 'done' || !isBuilt(record) ? record.attempts.map(({ end }) => end) : results
  ).findLast((end) => end?.checks.length)?.checks;
  const provenBy = testedResultsOf(record)
    .reverse()
    .flatMap(({ provenBy = [] }) => provenBy)
    .filter(({ name }) => !shownTests.includes(name));
  const pictures = picture ? results.flatMap(({ pictures = [] }) => pictures) : [];
  const seen = [
    ...(checks ? [`Checks: ${checks.map(checkText).join(', ')}`] : []),
    ...provenBy.map(testText),
    ...results.flatMap(reviewLines),
    ...results.flatMap(({ notes = [] }) => notes),
  ];
  const history = historyLines(record);
  return paragraphs([
    seen.length > 0 && 'What Ralph saw:',
    bullets(seen),
    history.length > 0 && 'What happened:',
    list(history),
    ...lastFailure(record, transcript),
    ...record.builds.map(
      ({ done, attempt }) =>
        done.summary &&
        `${attempt?.isRefinement ? 'About the refinement, the' : 'The'} agent says: ${reportText(done.summary, 1000)}`,
    ),
    pictures.length > 0 && 'Pictures from the agent, which Ralph has not checked:',
    ...pictures.map((path) => `!${link(reportText(posix.basename(path)), picture?.(path))}`),
  ]);
}

/** The failing tests with their messages, or the lines that name errors. */
function lastFailure({ state, attempts, ref }: StoryRecord, transcript: ReportLinks['transcript']): string[] {
  const { start, end } = attempts.at(-1) ?? {};
  if (!start || !end?.failure || (state !== 'failed' && state !== 'needs-review')) return [];
  const detail = firstBytes(plainText(maskSecrets(end.failure.detail ?? '')).trim(), LONGEST_FAILURE);
  const whole = transcript
    ? `${link('The transcript', transcript(start.log))} has`
    : `${reportText(`"ralph log ${ref.story}"`)} shows`;
  return [detail && `The last attempt failed with:\n\n${fenced(detail)}`, `${whole} all of that attempt.`];
}

function reviewLines({ review, testChanges }: Evidence): string[] {
  const verdict = testChanges?.review;
  return [
    ...(testChanges?.findings ?? []).map((finding) => `Changed tests or checks: ${finding}`),
    verdict &&
      `${verdict.approved ? 'The reviewer found that the story calls for that.' : 'The reviewer rejected that.'} ${verdict.feedback}`,
    review?.approved && review.feedback && `The reviewer approved, and remarked: ${review.feedback}`,
  ].flatMap((line) => (line ? line : []));
}

const DECISIONS: Record<Decision['kind'], string> = {
  approved: 'A person approved it',
  rejected: 'A person rejected it',
  retried: 'A person asked for a retry',
  skipped: 'A person skipped it',
  reverted: 'A person reverted it',
  refined: 'A person asked for a refinement',
  dropped: 'A person dropped the refinement',
};

function historyLines({ attempts, decisions, builds }: StoryRecord): string[] {
  const entries: { time: string; text: string; note?: string }[] = [
    ...attempts.flatMap((attempt) =>
      attempt.end?.failure
        ? {
            time: attempt.end.time,
            text: `${capitalised(attemptName(attempt))}${isOnlySentBack(attempt.end.failure) ? '' : ' failed'}: ${attempt.end.failure.reason}`,
          }
        : [],
    ),
    ...decisions.map(({ kind, time, note, commit }) => ({
      time,
      text: `${DECISIONS[kind]}${commit ? ` in ${commit.slice(0, 7)}` : ''}${note ? ':' : '.'}`,
      note,
    })),
    ...builds.flatMap((build) =>
      build.attempt?.isRefinement
        ? {
            time: build.done.time,
            text: `The refinement is done${build.done.commit ? ` in ${build.done.commit.slice(0, 7)}` : ''}, and ${proofOfBuild(build)}.`,
          }
        : [],
    ),
  ];
  return entries
    .sort((a, b) => a.time.localeCompare(b.time))
    .map(({ text, note = '' }) => {
      // Each comment on a diff is a paragraph of the note.
      const items = note
        .split(/\n{2,}(?!>)/)
        .filter(Boolean)
        .map((each) => reportText(each, 1000));
      return (
        reportText(text, 1000) +
        items.map((item) => (items.length > 1 ? `\n  - ${item}` : ` ${item}`)).join('')
      );
    });
}

/** The criteria as lists, each ending where a visit's pictures stand. */
function criterionBlocks(view: StoryView, { picture, onDisk }: ReportLinks): string[] {
  const all = criterionViews(view);
  if (!all.some(({ evidence }) => evidence)) return [];
  const blocks: string[] = [];
  let lines: string[] = [];
  for (const [index, { text, isMet, evidence, visit }] of all.entries()) {
    lines.push(`${isMet === undefined ? '○' : isMet ? '✓' : '✗'} ${text} — ${evidence || 'No evidence.'}`);
    if (!visit?.after || all.findLastIndex((each) => each.visit === visit) !== index) continue;
    if (onDisk)
      lines.push(
        ...(visit.before ? [`Before: ${onDisk(visit.before)}`] : []),
        `After: ${onDisk(visit.after)}`,
      );
    if (!picture) continue;
    const cells = [visit.before, visit.after].map((path) =>
      path ? `!${link(reportText(posix.basename(path)), picture(path))}` : '',
    );
    blocks.push(bullets(lines), table([['Before', 'After'], cells]));
    lines = [];
  }
  return [...blocks, bullets(lines)];
}

function gapLine({ text, file, line = 1 }: Gap, links: ReportLinks): string {
  return `${file === undefined ? '' : `${link(reportText(`${file}:${line}`), links.line?.(file, line))}: `}${reportText(text)}`;
}

/** The part of the report that says, story by story, what Ralph has seen and what the user has decided. */
import { posix } from 'node:path';
import { capitalised } from '../../../base/text';
import { proofOfBuild, testedResultsOf } from '../../protocol/proof';
import type { Decision, StoryRecord } from '../../protocol/storyRecord';
import { isBuilt, resultsOf } from '../../protocol/storyRecord';
import type { Evidence } from '../../protocol/values';
import { checkText, evidenceFor, PROOF_MEANINGS, testFor, testText } from '../evidence';
import type { StoryView } from '../stories';
import { attemptName } from '../stories';
import type { ReportLinks } from './links';
import { link } from './links';
import { nameOf } from './stories';
import { bullets, paragraphs, reportText, section } from './text';

export function evidence(views: readonly StoryView[], links: ReportLinks): string {
  return paragraphs(
    views.map((view) => {
      const { record, proof } = view;
      if (!record) return undefined;
      const body = paragraphs([
        proof && `**${capitalised(proof)}.** ${PROOF_MEANINGS[proof]}`,
        bullets(criterionLines(view)),
        recordText(
          record,
          links,
          view.story.criteria.flatMap((_, index) => testFor(view, index)?.name ?? []),
        ),
      ]);
      return section(`### ${nameOf(view)}`, body);
    }),
  );
}

/** `shownTests` are named with the criteria already. */
export function recordText(
  record: StoryRecord,
  { picture }: ReportLinks,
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
  ];
  const history = historyLines(record);
  return paragraphs([
    seen.length > 0 && 'What Ralph saw:',
    bullets(seen),
    history.length > 0 && 'What happened:',
    bullets(history),
    ...record.builds.map(
      ({ done, attempt }) =>
        done.summary &&
        `${attempt?.isRefinement ? 'About the refinement, the' : 'The'} agent says: ${reportText(done.summary, 1000)}`,
    ),
    pictures.length > 0 && 'Pictures from the agent, which Ralph has not checked:',
    ...pictures.map((path) => `!${link(reportText(posix.basename(path)), picture?.(path))}`),
  ]);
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
  const entries = [
    ...attempts.flatMap((attempt) =>
      attempt.end?.failure
        ? {
            time: attempt.end.time,
            text: `${capitalised(attemptName(attempt))} failed: ${attempt.end.failure.reason}`,
          }
        : [],
    ),
    ...decisions.map(({ kind, time, note, commit }) => ({
      time,
      text: `${DECISIONS[kind]}${commit ? ` in ${commit.slice(0, 7)}` : ''}${note ? `: ${note}` : '.'}`,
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
  return entries.sort((a, b) => a.time.localeCompare(b.time)).map(({ text }) => text);
}

function criterionLines(view: StoryView): string[] {
  const found = view.story.criteria.map(({ text }, index) => ({
    text,
    judged: evidenceFor(view, index),
    test: testFor(view, index),
  }));
  if (!found.some(({ judged, test }) => judged ?? test)) return [];
  return found.map(({ text, judged, test }) => {
    const shown = [test && testText(test), judged?.evidence].filter(Boolean).join(' ');
    const mark = judged ? (judged.met ? '✓ ' : '✗ ') : test?.withoutChange ? '✓ ' : '';
    return (judged ?? test) ? `${mark}${text} — ${shown}` : `${text} (no evidence)`;
  });
}

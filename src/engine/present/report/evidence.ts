/** The part of the report that says, story by story, what Ralph has seen. */
import { posix } from 'node:path';
import { lastBuildResult } from '../../protocol/storyRecord';
import { checkText, evidenceFor, PROOF_MEANINGS, testFor, testText } from '../evidence';
import type { StoryView } from '../stories';
import { bullets, nameOf } from './stories';
import { reportText } from './text';

/** Pictures lie beside the journal, so only a report that is written there can show them. */
export function evidence(views: readonly StoryView[], showsPictures: boolean): string {
  return views
    .filter(({ record }) => record?.attempts.length)
    .map((view) => {
      const { record, proof } = view;
      const pictures = showsPictures ? (lastBuildResult(record)?.pictures ?? []) : [];
      const parts = [
        `### ${nameOf(view)}`,
        proof && `**${proof.replace(/^./, (letter) => letter.toUpperCase())}.** ${PROOF_MEANINGS[proof]}`,
        bullets([...storyLines(view), ...criterionLines(view)]),
        record?.done?.summary && `The agent says: ${reportText(record.done.summary, 1000)}`,
        pictures.length > 0 && 'Pictures from the agent, which Ralph has not checked:',
        ...pictures.map(
          (path) =>
            `![${reportText(posix.basename(path))}](./${path.split('/').map(encodeURIComponent).join('/').replace(/[()]/g, '')})`,
        ),
      ];
      return parts.filter(Boolean).join('\n\n');
    })
    .join('\n\n');
}

function storyLines({ record, state }: StoryView): string[] {
  const attempts = record?.attempts ?? [];
  const checks = attempts.findLast(({ end }) => end?.checks.length)?.end?.checks ?? [];
  const { provenBy = [], criterionTests = [], testChanges } = lastBuildResult(record) ?? {};
  const named = new Set(criterionTests.map(({ name }) => name));
  const verdict =
    testChanges?.review &&
    (testChanges.review.approved
      ? 'The reviewer found that the story calls for that.'
      : 'The reviewer rejected that.');
  return [
    ...attempts.flatMap(({ start, end }) =>
      end?.failure ? `Attempt ${start.attempt} failed: ${end.failure.reason}` : [],
    ),
    `Checks: ${checks.map(checkText).join(', ') || 'none ran'}`,
    ...(testChanges?.findings ?? []).map((finding) => `Changed tests or checks: ${finding}`),
    ...(verdict ? [verdict] : []),
    ...(state === 'done' && attempts.at(-1)?.kind === 'approval' ? ['A person approved it.'] : []),
    ...provenBy.filter(({ name }) => !named.has(name)).map(testText),
  ];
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

/** Nothing that looks like open work is passed over in silence. */
import { count, oneLine, shorten } from '../../base/text';
import type { Prd } from '../../prd/model';
import { openWorkIn } from '../../prd/readable';
import { positionFinder } from '../../prd/text';
import type { RunEnding } from '../protocol/outcome';
import type { PrdRun, Run } from './context';

const MOST_NAMED = 10;

/** Undefined where the PRD's stories are all the work that it holds. */
export function describeOpenWork({ run, name }: PrdRun<Run>, prd: Prd): string | undefined {
  const found = openWorkIn(prd, run.settings.rules);
  if (found.length === 0) return undefined;
  const positionAt = positionFinder(prd.text);
  const lines = found
    .slice(0, MOST_NAMED)
    .map(
      ({ span }) =>
        `  ${name}:${positionAt(span.start).line}: ${shorten(oneLine(prd.text.slice(span.start, span.end)), 80)}`,
    );
  const more = found.length - lines.length;
  return [
    `${count(found.length, 'line looks', 'lines look')} like open work, but Ralph builds only stories:`,
    ...lines,
    ...(more > 0 ? [`  and ${more} more`] : []),
  ].join('\n');
}

/** A run does not try these again by itself, so it names them. */
function describeOldRefinements({ run: { id, journal }, name }: PrdRun<Run>, prd: Prd): string[] {
  return prd.stories.flatMap((story) => {
    const { state, refinement, run } =
      (story.done && journal.state.recordOf(journal.state.refOf(name, prd, story))) || {};
    if (refinement === undefined || run === id) return [];
    if (state === 'failed') return `${story.id}'s refinement failed. Retry or skip it.`;
    return state === 'needs-review' ? `${story.id}'s refinement needs your review.` : [];
  });
}

/** A run that was asked for one story has still done what it was asked for. */
export function withOpenWork(prdRun: PrdRun<Run>, prd: Prd, ending: RunEnding): RunEnding {
  const lines = describeOpenWork(prdRun, prd);
  const openWork = [...describeOldRefinements(prdRun, prd), ...(lines ? [lines] : [])].join(' ');
  if (!openWork) return ending;
  if (prdRun.run.request.story !== undefined) return { ...ending, isAllDone: false };
  return {
    outcome: ending.outcome === 'complete' ? 'unfinished' : ending.outcome,
    message: `${ending.message} ${openWork}`,
    problems: [
      ...(ending.problems ?? []),
      ...(lines ? [{ code: 'open-work', path: prdRun.name } as const] : []),
    ],
  };
}

import { oneLine } from '../../base/text';
import { LONG_LIVED } from '../branches/base';
import type { RunEnding } from '../protocol/outcome';
import type { JournalState } from '../protocol/state';
import type { RunOutcome } from '../protocol/values';

export const WORST_FIRST: RunOutcome[] = ['stopped', 'failed', 'not-started', 'unfinished', 'complete'];

/** One ending for a run, from those of its PRDs. */
export function summarize(endings: ReadonlyMap<string, RunEnding>, state: JournalState): RunEnding {
  const all = [...endings.values()];
  const worst = WORST_FIRST.find((outcome) => all.some((ending) => ending.outcome === outcome)) ?? 'complete';
  const outcome =
    worst === 'not-started' && all.some((ending) => ending.outcome !== worst) ? 'failed' : worst;
  const waiting = [...endings.keys()].flatMap((prd) => {
    const { awaitsMerge, branch, done, pullRequest } = state.prds.get(prd) ?? {};
    return awaitsMerge && branch && done && pullRequest?.state !== 'open' ? { prd, branch } : [];
  });
  const isDone = ({ outcome }: RunEnding): boolean => outcome === 'complete';
  const others = [...endings]
    .filter(([, ending]) => !isDone(ending))
    .map(([prd, { message }]) => `${prd}: ${oneLine(message)}`);
  const lines =
    all.length > 1
      ? [`${all.filter(isDone).length} of ${all.length} PRDs done.`, ...others]
      : all.map(({ message }) => message);
  const problems = all.flatMap((ending) => ending.problems ?? []);
  // The user has gone to another branch, and the work is where it belongs.
  if (waiting.length === 1 && LONG_LIVED.test(waiting[0]?.branch ?? ''))
    lines.push(`The work is on ${waiting[0]?.branch ?? ''}.`);
  else if (waiting.length > 0) {
    lines.push(`The work waits on ${waiting.map(({ branch }) => branch).join(', ')} for a merge.`);
    problems.push({ code: 'awaits-merge', prds: waiting.map(({ prd }) => prd) });
  }
  return {
    outcome,
    problems: problems.length > 0 ? problems : undefined,
    message: lines.join(all.length > 1 ? '\n' : ' '),
    isAllDone: all.every(({ isAllDone }) => isAllDone),
  };
}

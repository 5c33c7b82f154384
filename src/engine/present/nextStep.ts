/** The one thing to do after a run has ended. The terminal and the editor each put it in their own words. */
import type { RunEnding } from '../protocol/outcome';
import { hasProblem } from '../../base/errors';
import { type PrdView, storiesIn } from './prdView';
import { type StoryView } from './stories';

export type NextStep =
  | { is: 'review' | 'refine'; view: StoryView }
  | { is: 'resume' | 'run' | 'merge' | 'sync' | 'reconcile' | 'pull-request' | 'report'; prd: PrdView };

/** `prds` are those of the run. */
export function nextStep(
  ending: RunEnding,
  prds: readonly PrdView[],
  hasRemote: boolean,
): NextStep | undefined {
  const [first] = prds;
  if (!first || ending.outcome === 'not-started') return undefined;
  const isCutShort = ending.outcome === 'stopped' || hasProblem(ending, 'limit-reached', 'fatal-agent-error');
  if (isCutShort) return { is: 'resume', prd: first };
  const [[waiting], [failed]] = [storiesIn(prds, 'needs-review'), storiesIn(prds, 'failed')];
  if (failed) return { is: 'refine', view: failed };
  if (waiting) return { is: 'review', view: waiting };

  const hasCommits = ({ stories }: PrdView): boolean =>
    stories.some(({ record }) => record?.landed.some(({ commit }) => commit));
  const fits: Record<Exclude<NextStep['is'], 'review' | 'refine' | 'resume'>, (prd: PrdView) => boolean> = {
    report: () => ending.outcome === 'failed',
    run: (prd) => storiesIn([prd], 'pending').length > 0,
    sync: ({ record }) => record?.pullRequest?.state === 'open',
    merge: () => hasProblem(ending, 'awaits-merge'),
    reconcile: ({ prd, done }) => prd.sourceDesignDoc !== undefined && done === prd.stories.length,
    'pull-request': (prd) => hasRemote && hasCommits(prd) && !prd.record?.pullRequest,
  };
  for (const is of Object.keys(fits) as (keyof typeof fits)[]) {
    const prd = prds.find(fits[is]);
    if (prd) return { is, prd };
  }
  return { is: 'report', prd: first };
}

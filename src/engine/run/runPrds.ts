/** Gives each PRD of a run its site and its workstream. */
import { messageOf } from '../../base/errors';
import { managedPathsOf } from '../checkout/managedPaths';
import type { StoryCheckout } from '../checkout/storyCheckout';
import { isolationFor } from '../isolation/choose';
import type { Isolation } from '../isolation/isolation';
import { WorktreePool } from '../isolation/worktrees/pool';
import { type RunEnding, RunEnd } from '../protocol/outcome';
import { CheckList } from '../verify/checks';
import type { Run } from './context';
import { runStories } from './prdRun';
import type { PrdPlan } from './start/plan';

const PRDS_AT_ONCE = 3;

/** Among several PRDs, `parallel` counts PRDs. Within a single one, it counts stories. */
export async function runPrds(
  run: Run,
  plans: readonly PrdPlan[],
  resumed: StoryCheckout | undefined,
): Promise<RunEnding[]> {
  const pool = new WorktreePool(run);
  const { parallel } = run.settings;
  const endings: RunEnding[] = [];
  const queue = plans.entries();
  const lanes = Array.from({ length: parallel ?? PRDS_AT_ONCE }, async () => {
    for (const [index, plan] of queue)
      endings[index] = await runPrd(run, plan, pool, plans.length > 1 ? 1 : (parallel ?? 1), resumed);
  });
  await Promise.all(lanes);
  return endings;
}

/** Never throws: whatever ends a workstream becomes its ending. */
async function runPrd(
  run: Run,
  plan: PrdPlan,
  pool: WorktreePool,
  parallel: number,
  resumed: StoryCheckout | undefined,
): Promise<RunEnding> {
  const paths = managedPathsOf(run.project, plan.file, run.allPrds);
  let isolation: Isolation | undefined;
  let ending: RunEnding;
  try {
    run.control.signal.throwIfAborted();
    isolation = await isolationFor(run, plan, paths, pool, resumed);
    const checks = new CheckList(run.settings, await isolation.readPrd(), run.project);
    ending = await runStories({ run, name: paths.prd, paths, isolation, checks }, parallel, resumed);
  } catch (error) {
    ending =
      error instanceof RunEnd
        ? error
        : { outcome: 'failed', message: `The run broke off: ${messageOf(error)}` };
  }
  if (isolation)
    run.journal.append({
      type: 'workstreamEnded',
      prd: paths.prd,
      outcome: ending.outcome,
      branch: isolation.branch,
      unmerged: isolation.awaitsMerge,
    });
  return ending;
}

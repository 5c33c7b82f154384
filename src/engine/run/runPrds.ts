/** Gives each PRD of a run its site and its workstream. */
import { messageOf } from '../../base/errors';
import { ownPathsOf } from '../checkout/managedPaths';
import type { Bench } from '../checkout/storyCheckout';
import { siteFor } from '../isolation/choose';
import type { Site } from '../isolation/isolation';
import { WorktreePool } from '../isolation/worktrees/pool';
import { type Ending, RunEnd } from '../protocol/outcome';
import { CheckList } from '../verify/checks';
import type { Run } from './context';
import { runWorkstream } from './prdRun';
import type { PrdPlan } from './start/plan';

const PRDS_AT_ONCE = 3;

/** Among several PRDs, `parallel` counts PRDs. Within a single one, it counts stories. */
export async function runPrds(
  run: Run,
  plans: readonly PrdPlan[],
  resumed: Bench | undefined,
): Promise<Ending[]> {
  const pool = new WorktreePool(run);
  const { parallel } = run.settings;
  const endings: Ending[] = [];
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
  resumed: Bench | undefined,
): Promise<Ending> {
  const paths = ownPathsOf(run.project, plan.file, run.allPrds);
  let site: Site | undefined;
  let ending: Ending;
  try {
    run.control.signal.throwIfAborted();
    site = await siteFor(run, plan, paths, pool, resumed);
    const checks = new CheckList(run.settings, await site.readPrd(), run.project);
    ending = await runWorkstream({ run, name: paths.prd, paths, site, checks }, parallel, resumed);
  } catch (error) {
    ending =
      error instanceof RunEnd
        ? error
        : { outcome: 'failed', message: `The run broke off: ${messageOf(error)}` };
  }
  if (site)
    run.journal.append({
      type: 'workstreamEnded',
      prd: paths.prd,
      outcome: ending.outcome,
      branch: site.branch,
      unmerged: site.isDetached,
    });
  return ending;
}

import { resolve } from 'node:path';
import { describeFault, isSystemError, RalphError } from '../../base/errors';
import { errorsIn } from '../../prd/lint';
import { countTicked, type Prd } from '../../prd/model';
import { describeProblems, lintOptionsFor } from '../../workspace/problems';
import { managedPathsOf } from '../checkout/managedPaths';
import type { StoryCheckout } from '../checkout/storyCheckout';
import { isolationFor } from '../isolation/choose';
import type { Isolation } from '../isolation/isolation';
import type { WorktreePool } from '../isolation/worktrees/pool';
import { RunEnd, type RunEnding } from '../protocol/outcome';
import type { PrdPlan } from '../protocol/requests';
import { featureOf } from '../protocol/storyKey';
import { CheckList } from '../verify/checks';
import type { PrdRun, Run } from './context';
import { waitingBranch } from './start/plan';

/** Gives a PRD its isolation and its checks for as long as `work` lasts. Whatever ends the work becomes its ending. */
export async function withPrdRun<Kind extends Run>(
  run: Kind,
  plan: PrdPlan,
  { pool, resumed }: { pool: WorktreePool; resumed?: StoryCheckout },
  work: (prdRun: PrdRun<Kind>) => Promise<RunEnding>,
): Promise<RunEnding> {
  const paths = managedPathsOf(run.project, plan.file, run.allPrds);
  let isolation: Isolation | undefined;
  let ending: RunEnding;
  try {
    run.signal.throwIfAborted();
    isolation = await isolationFor(run, plan, paths, pool, resumed);
    const checks = new CheckList(run.settings, await isolation.readPrd(), run.project);
    ending = await work({ run, name: paths.prd, paths, isolation, checks });
  } catch (error) {
    ending = endingFor(error);
  }
  if (isolation) {
    const { branch, awaitsMerge } = isolation;
    run.journal.append({
      type: 'workstreamEnded',
      prd: paths.prd,
      outcome: ending.outcome,
      branch,
      // A run that has committed nothing leaves nothing to merge.
      unmerged: awaitsMerge && (await waitingBranch(run.project.root, run.journal, paths.prd)) !== undefined,
    });
  }
  return ending;
}

function endingFor(error: unknown): RunEnding {
  if (error instanceof RunEnd) return error;
  if (error instanceof RalphError)
    return {
      outcome: 'failed',
      message: `The run ended with an error: ${error.message}`,
      problems: error.problems,
    };
  // The other PRDs go on, but a fault in Ralph itself keeps its stack.
  return {
    outcome: 'failed',
    message: `The run ended with an error: ${isSystemError(error) ? error.message : describeFault(error)}`,
  };
}

/** Records that work on the PRD begins, and returns the PRD. */
export async function announcePrd(prdRun: PrdRun<Run>): Promise<Prd> {
  const { run, name, isolation, checks } = prdRun;
  const prd = await readRunnablePrd(prdRun);
  run.journal.append({
    type: 'workstreamStarted',
    prd: name,
    feature: featureOf(prd),
    branch: isolation.branch,
    base: await isolation.tip(),
    isDetached: isolation.awaitsMerge,
    isSandboxed: run.settings.sandbox || undefined,
    checks: checks.commands(run.project),
  });
  reportProgress(prdRun, prd);
  return prd;
}

export function reportProgress({ run, name }: PrdRun<Run>, { stories }: Prd): void {
  const [done, total] = [countTicked({ stories }), stories.length];
  const known = run.journal.state.prds.get(name);
  if (known?.done !== done || known.total !== total)
    run.journal.append({ type: 'progress', prd: name, done, total });
}

/** The PRD is read again before each story. If it no longer parses, the run is held. */
export async function readRunnablePrd({ run, name, isolation }: PrdRun<Run>): Promise<Prd> {
  const options = lintOptionsFor(run.project, run.settings, resolve(run.project.root, name));
  for (;;) {
    try {
      const prd = await isolation.readPrd();
      const errors = errorsIn(prd, options);
      if (errors.length === 0) return prd;
      await run.control.holdFor(`${name} has errors now.`, describeProblems(name, prd, errors));
    } catch (error) {
      if (!(error instanceof RalphError)) throw error;
      await run.control.holdFor(error.message);
    }
  }
}

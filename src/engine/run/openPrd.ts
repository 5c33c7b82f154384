import { resolve } from 'node:path';
import { describeFault, isSystemError, RalphError } from '../../base/errors';
import { currentBranch } from '../../git/branches';
import { mergeBases, resolveCommit } from '../../git/history';
import { changesIn } from '../../git/trees';
import { errorsIn } from '../../prd/lint';
import { countTicked, type Prd } from '../../prd/model';
import { describeProblems, lintOptionsFor } from '../../workspace/problems';
import { finishedBranch } from '../branches/base';
import { refOf } from '../landing/advanceBranch';
import { handOverPrd } from '../landing/handOver';
import { PrdFiles } from '../landing/prdFiles';
import type { Target } from '../landing/target';
import { TargetBranch } from '../landing/targetBranch';
import { UncommittedFiles } from '../landing/uncommittedFiles';
import { RunEnd, type RunEnding } from '../protocol/outcome';
import type { PrdPlan } from '../protocol/requests';
import { featureOf } from '../protocol/storyKey';
import { managedPathsOf } from '../session/managedPaths';
import { CheckList } from '../verify/checks';
import { catchUp } from './catchUp';
import type { PrdRun, Run } from './context';
import { forgetLostWork } from './lostWork';
import { ownBranchName, startBranch } from './start/plan';

/** Gives a PRD its target and its checks for as long as `work` lasts. Whatever ends the work becomes its ending. */
export async function withPrdRun<Kind extends Run>(
  run: Kind,
  plan: PrdPlan,
  work: (prdRun: PrdRun<Kind>) => Promise<RunEnding>,
): Promise<RunEnding> {
  const { project, journal } = run;
  const paths = managedPathsOf(project, plan.file, run.allPrds);
  let prdRun: PrdRun<Kind> | undefined;
  let ending: RunEnding;
  try {
    run.signal.throwIfAborted();
    const prdFiles = await PrdFiles.open(run, paths);
    const target = await openTarget(run, plan, prdFiles);
    const checks = new CheckList(run.settings, await prdFiles.readPrd(target), project);
    for (const command of [
      ...checks.commands(project),
      ...run.settings.finalChecks,
      run.settings.agentCommand ?? '',
    ])
      run.worktrees.source.commands.add(command);
    prdRun = { run, name: paths.prd, paths, prdFiles, target, checks };
    await catchUp(prdRun);
    await forgetLostWork(prdRun, true);
    ending = await work(prdRun);
    await catchUp(prdRun);
  } catch (error) {
    ending = endingFor(error);
  }
  if (!prdRun) return ending;
  const { prdFiles, target } = prdRun;
  const { branch } = target;
  const tip = await resolveCommit(project.root, refOf(branch));
  const unmerged =
    tip !== undefined &&
    !(await target.isCheckedOut()) &&
    (await hasChangesToMerge(project.root, tip)) &&
    !(branch !== undefined && (await finishedBranch(run, branch)));
  if (unmerged) await handOverPrd(run, prdFiles, target);
  journal.append({ type: 'workstreamEnded', prd: paths.prd, outcome: ending.outcome, branch, unmerged });
  return ending;
}

/** A run may have committed nothing, or only an approval that changes no file. */
async function hasChangesToMerge(root: string, tip: string): Promise<boolean> {
  const [from] = await mergeBases(root, 'HEAD', tip);
  return from === undefined || (await changesIn(root, { from, to: tip })).length > 0;
}

async function openTarget(run: Run, plan: PrdPlan, prdFiles: PrdFiles): Promise<Target> {
  const { file, branch, isUsersBranch } = plan;
  const {
    project: { root },
    journal,
    settings,
  } = run;
  if (!settings.commit) return new UncommittedFiles(run, prdFiles.paths, await currentBranch(root));
  const record = journal.state.prds.get(prdFiles.paths.prd);
  const waitsFor = record?.branch === branch && !isUsersBranch ? record?.waitsFor : undefined;
  const target = new TargetBranch(run, prdFiles, waitsFor ? waitsFor.branch : branch, ownBranchName(file));
  if (waitsFor && branch) target.waiting = { branch, base: waitsFor.base };
  // Before the branch exists, so that no crash leaves one that the next run would not know.
  await target.announce();
  if (!isUsersBranch) await startBranch(run, plan);
  return target;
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
  const { run, name, target, checks } = prdRun;
  const prd = await readRunnablePrd(prdRun);
  run.journal.append({
    type: 'workstreamStarted',
    prd: name,
    feature: featureOf(prd),
    branch: target.branch,
    base: await target.tip(),
    isDetached: !(await target.isCheckedOut()),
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
export async function readRunnablePrd({ run, name, prdFiles, target }: PrdRun<Run>): Promise<Prd> {
  const options = lintOptionsFor(run.project, run.settings, resolve(run.project.root, name));
  for (;;) {
    try {
      const prd = await prdFiles.readPrd(target);
      const errors = errorsIn(prd, options);
      if (errors.length === 0) return prd;
      await run.control.holdFor(`${name} has errors now.`, describeProblems(name, prd, errors));
    } catch (error) {
      if (!(error instanceof RalphError)) throw error;
      await run.control.holdFor(error.message);
    }
  }
}

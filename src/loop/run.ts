/** A run, from preflight to its last event. */
import { resolve } from 'node:path';
import { checkoutAt } from '../git/checkout';
import { Supervisor } from '../process/supervisor';
import { readCustoms } from '../workspace/customs';
import { messageOf, RalphError } from '../workspace/errors';
import { relativePath } from '../workspace/files';
import { Budget } from './budget';
import { CheckList } from './checks';
import { pruneTranscripts, USUAL_ALLOWANCE } from './clean';
import { newRunId, notice, type Run, type RunRequest } from './context';
import { RunControl } from './control';
import { type Ending, RunEnd } from './ending';
import { runHook } from './hooks';
import type { RunHost } from './host';
import { JOURNAL_VERSION, type RunOutcome } from './journal/events';
import { heartbeatPath, Journal, stateDirOf } from './journal/journal';
import { withLock } from './journal/lock';
import { writeReport } from './report/report';
import { siteFor } from './sites/choose';
import type { Site } from './sites/site';
import { type PrdPlan } from './start/plan';
import { prepare, type Prepared, prepareRepository } from './start/prepare';
import { repairAfterCrash } from './start/repair';
import { hasCommit } from './start/repository';
import { inStep } from './step';
import type { Bench } from './story/bench';
import { ownPathsOf } from './story/ownPaths';
import { summarize } from './summary';
import { runWorkstream } from './workstream';
import { suggestSetup } from './worktrees/furnish';
import { WorktreePool } from './worktrees/pool';
import { salvageWorktrees } from './worktrees/salvage';

export interface RunResult extends Ending {
  /** Whether the journal has the run. If not, only the caller can tell the person why. */
  hasStarted: boolean;
}

const PRDS_AT_ONCE = 3;

/** `onJournal` is called before the first event, for a host that wants to show them all. */
export async function runLoop(
  request: RunRequest,
  host: RunHost,
  onJournal?: (journal: Journal) => void,
): Promise<RunResult> {
  const { project } = request;
  try {
    if (!(await hasCommit(checkoutAt(project.root)))) await prepareRepository(request, host);
    const checkout = checkoutAt(project.root);
    if (!checkout) throw new RalphError('This folder is not a git repository. Run "git init".');
    return await withLock(stateDirOf(checkout), async () => {
      const journal = new Journal(stateDirOf(checkout));
      onJournal?.(journal);
      await repairAfterCrash(checkout, journal);
      const prepared = await prepare(request, host, checkout, journal);
      pruneTranscripts(journal, USUAL_ALLOWANCE);
      const { settings, agent, reviewer, allPrds } = prepared;
      const id = newRunId();
      const run: Run = {
        ...{ id, request, project, checkout, settings, agent, reviewer, allPrds, host, journal },
        customs: readCustoms(project),
        control: new RunControl(journal, host),
        budget: new Budget(settings, journal),
        supervisor: new Supervisor(id, heartbeatPath(journal)),
      };
      try {
        return { ...(await carryOut(run, prepared)), hasStarted: true };
      } finally {
        run.control.dispose();
        run.supervisor.close();
      }
    });
  } catch (error) {
    if (!(error instanceof RalphError || error instanceof RunEnd)) throw error;
    return {
      outcome: error instanceof RunEnd ? error.outcome : 'not-started',
      message: error.message,
      hasStarted: false,
    };
  }
}

async function carryOut(run: Run, { plans, resumed }: Prepared): Promise<Ending> {
  const { journal, project, checkout } = run;
  const prds = plans.map(({ file }) => relativePath(project.root, file.path));
  announce(run, prds);
  if (plans.some(({ branch }) => branch)) await suggestSetup(run);

  const endings = await runPrds(run, plans, resumed);
  await salvageWorktrees(checkout, journal);
  const ending = summarize(new Map(prds.map((prd, index) => [prd, endings[index] as Ending])), journal.state);

  await runFinishHook(run, prds[0] ?? '', ending.outcome);
  journal.append({ type: 'runEnded', outcome: ending.outcome, message: ending.message });
  writeReport(project, journal);
  return ending;
}

function announce(run: Run, prds: string[]): void {
  const { id, agent, settings, request } = run;
  const { checks, commit, baseline, parallel, review } = request.overrides;
  const lasting = { checks, commit, baseline, parallel, review, isolation: settings.isolation };
  run.journal.append({
    type: 'runStarted',
    version: JOURNAL_VERSION,
    run: id,
    prds,
    agent: agent?.name,
    settings: lasting,
  });
  if (settings.maxCostUsd && agent && !agent.adapter?.reportsCost) {
    notice(
      run,
      `${agent.label} reports no cost, so Ralph cannot hold it to a limit in dollars. Use --max-iterations or --max-minutes.`,
    );
  }
}

/** Among several PRDs, `parallel` counts PRDs. Within a single one, it counts stories. */
async function runPrds(run: Run, plans: readonly PrdPlan[], resumed: Bench | undefined): Promise<Ending[]> {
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

async function runFinishHook(run: Run, prd: string, outcome: RunOutcome): Promise<void> {
  if (!run.customs.hooks.has('on-finish')) return;
  const env = {
    RALPH_RUN_ID: run.id,
    RALPH_PRD_PATH: resolve(run.project.root, prd),
    RALPH_OUTCOME: outcome,
  };
  // It runs after a stop too, so the run's own signal must not end it.
  const { signal } = new AbortController();
  await inStep(run, prd, 'Hook', (log) =>
    runHook(run, 'on-finish', { cwd: run.project.folder, env, log, signal }),
  );
}

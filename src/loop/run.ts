/** A run, from preflight to its last event. */
import { resolve } from 'node:path';
import { checkoutAt } from '../git/checkout';
import { currentBranch } from '../git/porcelain';
import { Supervisor } from '../process/supervisor';
import { readCustoms } from '../workspace/customs';
import { messageOf, RalphError } from '../workspace/errors';
import { relativePath } from '../workspace/files';
import { type PrdFile, readPrd } from '../workspace/prdFile';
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
import { InPlaceSite } from './sites/inPlace';
import { prepare, type Prepared, prepareRepository } from './start/prepare';
import { repairAfterCrash } from './start/repair';
import { hasCommit } from './start/repository';
import { inStep } from './step';
import { ownPathsOf } from './story/ownPaths';
import { runWorkstream } from './workstream';

export interface RunResult extends Ending {
  /** Whether the journal has the run. If not, only the caller can tell the person why. */
  hasStarted: boolean;
}

/** `onJournal` is called before the first event, for a host that wants to show them all. */
export async function runLoop(
  request: RunRequest,
  host: RunHost,
  onJournal?: (journal: Journal) => void,
): Promise<RunResult> {
  const { root } = request.project;
  try {
    if (!(await hasCommit(checkoutAt(root)))) await prepareRepository(request, host);
    const checkout = checkoutAt(root);
    if (!checkout) throw new RalphError('This folder is not a git repository. Run "git init".');
    return await withLock(stateDirOf(checkout), async () => {
      const journal = new Journal(stateDirOf(checkout));
      onJournal?.(journal);
      await repairAfterCrash(checkout, journal);
      pruneTranscripts(journal, USUAL_ALLOWANCE);
      const prepared = await prepare(request, host, checkout, journal);
      const { settings, agent, reviewer, allPrds } = prepared;
      const id = newRunId();
      const run: Run = {
        ...{
          id,
          request,
          project: request.project,
          checkout,
          settings,
          agent,
          reviewer,
          allPrds,
          host,
          journal,
        },
        customs: readCustoms(request.project),
        control: new RunControl(journal, host),
        budget: new Budget(settings, journal),
        supervisor: new Supervisor(id, heartbeatPath(journal)),
      };
      return { ...(await carryOut(run, prepared)), hasStarted: true };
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

async function carryOut(run: Run, prepared: Prepared): Promise<Ending> {
  const { journal, project, settings } = run;
  const { checks, commit, baseline, isolation, review } = {
    ...run.request.overrides,
    isolation: settings.isolation,
  };
  const prds = prepared.files.map(({ path }) => relativePath(project.root, path));
  journal.append({
    type: 'runStarted',
    version: JOURNAL_VERSION,
    run: run.id,
    prds,
    agent: run.agent?.name,
    settings: { checks, commit, baseline, isolation, review },
  });
  if (settings.maxCostUsd && run.agent && !run.agent.adapter?.reportsCost) {
    notice(
      run,
      `${run.agent.label} reports no cost, so Ralph cannot hold it to a limit in dollars. Use --max-iterations or --max-minutes.`,
    );
  }
  try {
    const endings = await Promise.all(prepared.files.map((file) => runPrd(run, file, prepared)));
    const { outcome, message, isAllDone } = endings[0] ?? { outcome: 'complete', message: '' };
    await runFinishHook(run, prds[0] ?? '', outcome);
    journal.append({ type: 'runEnded', outcome, message });
    writeReport(project, journal);
    return { outcome, message, isAllDone };
  } finally {
    run.control.dispose();
    run.supervisor.close();
  }
}

async function runFinishHook(run: Run, prd: string, outcome: RunOutcome): Promise<void> {
  if (!run.customs.hooks.has('on-finish')) return;
  const env = {
    RALPH_RUN_ID: run.id,
    RALPH_PRD_PATH: resolve(run.project.root, prd),
    RALPH_OUTCOME: outcome,
  };
  // It runs after a stop too, so the run's own signal must not end it.
  await inStep(run, prd, 'Hook', (log) =>
    runHook(run, 'on-finish', { cwd: run.project.folder, env, log, signal: new AbortController().signal }),
  );
}

/** Never throws: whatever ends a workstream becomes its ending. */
async function runPrd(run: Run, file: PrdFile, { resumed }: Prepared): Promise<Ending> {
  const paths = ownPathsOf(run.project, file, run.allPrds);
  const site = new InPlaceSite(run, paths, await currentBranch(run.checkout.root), resumed);
  let ending: Ending;
  try {
    const checks = new CheckList(run.settings, readPrd(file.path), run.project);
    ending = await runWorkstream({ run, name: paths.prd, paths, site, checks }, 1, resumed);
  } catch (error) {
    ending =
      error instanceof RunEnd
        ? error
        : { outcome: 'failed', message: `The run broke off: ${messageOf(error)}` };
  }
  await site.finish();
  run.journal.append({
    type: 'workstreamEnded',
    prd: paths.prd,
    outcome: ending.outcome,
    branch: site.branch,
    unmerged: site.isDetached,
  });
  return ending;
}

/** A run, from preflight to its last event. */
import { RalphError } from '../../base/errors';
import { newRunId, Supervisor } from '../../process/supervisor';
import { relativePath } from '../../workspace/files';
import { readTemplates } from '../../workspace/templates';
import { suggestSetup } from '../isolation/worktrees/prepare';
import { recoverAndRemoveWorktrees } from '../isolation/worktrees/recover';
import { writeReport } from '../present/report/report';
import { JOURNAL_VERSION } from '../protocol/events';
import { type RunEnding, RunEnd } from '../protocol/outcome';
import type { RunHost } from '../protocol/questions';
import type { RunRequest } from '../protocol/requests';
import { heartbeatPath, type Journal, notice } from '../store/journal';
import { pruneTranscripts, DEFAULT_RETENTION } from '../store/retention';
import { Budget } from './budget';
import type { Run } from './context';
import { RunControl } from './control';
import { runFinishHook } from './hooks';
import { runPrds } from './runPrds';
import { ensureRepository, prepare, type Prepared } from './start/prepare';
import { recoverFromCrash } from './start/recover';
import { withLockedCheckout } from './start/withLockedCheckout';
import { summarize } from './summary';

export interface RunResult extends RunEnding {
  /** Whether the journal has the run. If not, only the caller can tell the person why. */
  hasStarted: boolean;
}

/** `onJournal` is called before the first event, for a host that wants to show them all. */
export async function runLoop(
  request: RunRequest,
  host: RunHost,
  onJournal?: (journal: Journal) => void,
): Promise<RunResult> {
  try {
    await ensureRepository(request, host);
    return await withLockedCheckout(request.project, async (checkout, journal) => {
      onJournal?.(journal);
      await recoverFromCrash(checkout, journal);
      const prepared = await prepare(request, host, checkout, journal);
      pruneTranscripts(journal, DEFAULT_RETENTION);
      const run = openRun({ request, host, checkout, journal }, prepared);
      const ending = await carryOut(run, prepared).finally(() => closeRun(run));
      return { ...ending, hasStarted: true };
    });
  } catch (error) {
    if (!(error instanceof RalphError || error instanceof RunEnd)) throw error;
    const outcome = error instanceof RunEnd ? error.outcome : 'not-started';
    return { outcome, message: error.message, hasStarted: false };
  }
}

function openRun(
  given: Pick<Run, 'request' | 'host' | 'checkout' | 'journal'>,
  { settings, agent, reviewer, allPrds }: Prepared,
): Run {
  const { request, host, journal } = given;
  const { project } = request;
  const id = newRunId();
  return {
    ...given,
    id,
    project,
    settings,
    agent,
    reviewer,
    allPrds,
    templates: readTemplates(project),
    control: new RunControl(journal, host),
    budget: new Budget(settings, journal),
    supervisor: new Supervisor(id, heartbeatPath(journal)),
  };
}

function closeRun({ control, supervisor }: Run): void {
  control.dispose();
  supervisor.close();
}

async function carryOut(run: Run, { plans, resumed }: Prepared): Promise<RunEnding> {
  const { journal, project, checkout } = run;
  const prds = plans.map(({ file }) => relativePath(project.root, file.path));
  announce(run, prds);
  if (plans.some(({ branch }) => branch)) await suggestSetup(run);

  const endings = await runPrds(run, plans, resumed);
  await recoverAndRemoveWorktrees(checkout, journal);
  const ending = summarize(
    new Map(prds.map((prd, index) => [prd, endings[index] as RunEnding])),
    journal.state,
  );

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

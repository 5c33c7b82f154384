import type { Agent } from '../../agents/choose';
import { keepAwake } from '../../process/keepAwake';
import { relativePath } from '../../workspace/files';
import { repeatedOverrides } from '../../workspace/runOptions';
import { withEnvironment } from '../../workspace/settings';
import { readTemplates } from '../../workspace/templates';
import { deleteWorkRefs } from '../landing/settle';
import { writeReport } from '../present/report/files';
import { JOURNAL_VERSION } from '../protocol/events';
import { RunEnd, type RunEnding, type RunResult } from '../protocol/outcome';
import { Crowd } from '../session/crowd';
import { supervised } from '../session/supervised';
import { notice } from '../store/journal';
import { rememberCommands } from '../store/knownCommands';
import { DEFAULT_RETENTION, pruneTranscripts } from '../store/retention';
import { lendsCheckout, Worktrees } from '../worktrees/worktrees';
import { callForAttention } from './attention';
import type { Run } from './context';
import { RunControl } from './control';
import { runFinishHook } from './hooks';
import { isBatch } from './start/plan';
import type { Prepared, Start } from './start/prepare';
import { confine, sandboxWarnings } from './start/sandbox';
import { summarize } from './summary';

/** Records a run's start and end around `work`, which returns an ending for each PRD. The caller holds the lock. */
export async function recordRun(
  { project, journal, client }: Start,
  { request, settings, allPrds }: Prepared,
  agent: Agent | undefined,
  work: (run: Run) => Promise<Map<string, RunEnding>>,
): Promise<RunResult> {
  pruneTranscripts(journal, DEFAULT_RETENTION);
  const { checkout } = journal;
  const templates = readTemplates(project);
  const control = new RunControl(journal, client);
  const { signal } = control;
  let letSleep: (() => void) | undefined;
  return supervised(journal, signal, async (supervisor) => {
    const session = {
      id: supervisor.runId,
      project,
      journal,
      checkout,
      settings,
      agent,
      signal,
      supervisor,
      crowd: new Crowd(),
    };
    const worktrees = new Worktrees(session, lendsCheckout(settings) && !isBatch(request));
    const run: Run = { ...session, request, templates, allPrds, client, control, worktrees };
    const { line, isDropped } = await confine(run, !agent || request.sync !== undefined, client);
    const prds = announceRun(run, isDropped ? undefined : line);
    if (isDropped) notice(run, line, { code: 'sandbox-dropped' });
    for (const warning of sandboxWarnings(run, settings)) notice(run, warning);
    const tellOfEnd = callForAttention(run);
    if (agent) letSleep = keepAwake();
    const endings = await work(run).catch((error: unknown) => {
      if (!(error instanceof RunEnd)) throw error;
      return new Map(prds.map((prd) => [prd, error]));
    });
    await cleanUp(run);
    // The merge that has asked for this run goes on, so nothing waits.
    const ending =
      (request.sync === 'merge-only' && endings.get(prds[0] ?? '')) || summarize(endings, journal.state);
    await runFinishHook(run, prds[0] ?? '', ending.outcome);
    await tellOfEnd(ending);
    const { outcome, message, problems, isAllDone }: RunEnding = ending;
    journal.append({ type: 'runEnded', outcome, message, problems });
    writeReport({ project, journal });
    return { outcome, message, problems, isAllDone, hasStarted: true };
  }).finally(() => {
    letSleep?.();
    control.dispose();
  });
}

async function cleanUp({ worktrees, journal }: Run): Promise<void> {
  try {
    await worktrees.close();
    await deleteWorkRefs(journal);
  } catch (error) {
    // Git hung after a stop. The next command does this instead.
    if (!(error instanceof RunEnd)) throw error;
  }
}

/** Returns the names of the run's PRDs. */
function announceRun(
  { id, project, journal, agent, request }: Run,
  confinement: string | undefined,
): string[] {
  const { story, onOwnBranches, startsAfresh, isBackground, sync, opensPullRequest } = request;
  // A story keeps its own refinement.
  const refinement = story === undefined ? request.refinement : undefined;
  const overrides = withEnvironment(request.overrides);
  const prds = request.prds.map((path) => relativePath(project.root, path));
  rememberCommands(journal, overrides);
  journal.append({
    type: 'runStarted',
    version: JOURNAL_VERSION,
    run: id,
    prds,
    agent: agent?.name,
    confinement,
    settings: repeatedOverrides(overrides),
    request: {
      story,
      overrides,
      onOwnBranches,
      startsAfresh,
      isBackground,
      sync,
      opensPullRequest,
      refinement,
    },
  });
  return prds;
}

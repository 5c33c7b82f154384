/** A run, from preflight to its last event. */
import { resolve } from 'node:path';
import { RalphError } from '../../base/errors';
import { withStoppableGit } from '../../git/git';
import { findGh } from '../../github/gh';
import { relativePath } from '../../workspace/files';
import { RunEnd, type RunResult } from '../protocol/outcome';
import type { PrdPlan, RunClient } from '../protocol/requests';
import type { StoryRef } from '../protocol/values';
import { findRemote, refreshPushedBranches } from '../pullRequest/host';
import { notice, type ProjectContext } from '../store/journal';
import { confirmRecorded } from './ask';
import { Budget } from './budget';
import type { BaselinePolicy, BuildRun, Run } from './context';
import { landApproval } from './landApproval';
import { withPrdRun } from './openPrd';
import { recordRun } from './recordRun';
import { Roster } from './roster';
import { buildPrds } from './runPrds';
import { preflight, type Preflight, previewOf } from './start/preflight';
import { beginWork, ensureRepository, prepareApproval, prepareBuild, type Start } from './start/prepare';
import { recoverFromCrash } from './start/recover';
import { requestRefinement, storyToRefine } from './start/refinement';
import { syncPrd } from './sync/sync';

export function runBuild(start: Start): Promise<RunResult> {
  const { journal, client } = start;
  return orRefusal(client, async () => {
    await confirmStart(start);
    await ensureRepository(start);
    return journal.withLock('run', async () => {
      await recoverFromCrash(start);
      if (!start.request.isResumed && journal.state.queue.size > 0) journal.append({ type: 'queueCleared' });
      const { sync, story, refinement, startsAt, opensPullRequest, prds } = start.request;
      if (opensPullRequest && prds.length > 1)
        throw new RalphError('A run can follow only one pull request. Name one PRD.');
      if (opensPullRequest) findGh();
      if (sync === 'once' || sync === 'follow' || opensPullRequest) await findRemote(journal, '');
      const names = prds.map((path) => relativePath(start.project.root, path));
      const warnings = sync ? [] : await refreshPushedBranches(start, names, client.signal);
      const prepared = await prepareBuild(start);
      const { plans, agents } = prepared;
      const [plan] = plans;
      return recordRun(start, prepared, agents?.agent, async (run) => {
        for (const warning of warnings) notice(run, warning);
        if (plan && story !== undefined && refinement !== undefined)
          requestRefinement(journal, storyToRefine(start, start.request, plan.file), refinement);
        await beginWork(run, prepared);
        if (startsAt) run.control.waitUntil(startsAt, 'The run is scheduled for later');
        await run.control.waitWhilePaused();
        if (agents) return buildPrds(withAgents(run, agents), plans);
        const agentErrors = prepared.agentErrors.map(({ message }) => message);
        return new Map([
          [names[0] ?? '', await withPrdRun({ ...run, agentErrors }, plan as PrdPlan, syncPrd)],
        ]);
      });
    });
  });
}

/** Lands one approved story, in a run that starts no agent. */
export function runApproval(
  context: ProjectContext,
  client: RunClient,
  ref: StoryRef,
  tag?: string,
): Promise<RunResult> {
  const { project, journal } = context;
  return orRefusal(client, async () => {
    const overrides = await confirmRecorded({ journal, client }, journal.state.prds.get(ref.prd)?.settings);
    const start = {
      project,
      journal,
      client,
      request: {
        prds: [resolve(project.root, ref.prd)],
        story: ref.story,
        overrides: { ...overrides, tag: tag ?? overrides.tag },
      },
    };
    return journal.withLock('run', async () => {
      await recoverFromCrash(start);
      const prepared = await prepareApproval(start);
      return recordRun(start, prepared, undefined, async (run) => {
        const ending = await withPrdRun(run, prepared.plans[0] as PrdPlan, landApproval);
        return new Map([[ref.prd, ending]]);
      });
    });
  });
}

/** Turns whatever keeps a run from starting into its result. */
export async function orRefusal({ signal }: RunClient, work: () => Promise<RunResult>): Promise<RunResult> {
  try {
    return await withStoppableGit({ signal }, work);
  } catch (error) {
    if (!(error instanceof RalphError || error instanceof RunEnd)) throw error;
    const outcome = error instanceof RunEnd ? error.outcome : 'not-started';
    return { outcome, message: error.message, problems: error.problems, hasStarted: false };
  }
}

export async function confirmStart(start: Start): Promise<void> {
  const { client, project, request } = start;
  if (!client.confirm) return;
  const preview = previewOf(project, await preflight(start, request));
  // With errors nothing will run, and the next step names them.
  if (preview.errors.length === 0 && !(await client.confirm(preview)))
    throw new RunEnd('not-started', 'Nothing was run.', { code: 'dismissed' });
}

function withAgents(run: Run, agents: NonNullable<Preflight['agents']>): BuildRun {
  const { agent } = agents;
  const uncounted = [agent, ...agents.fallbacks].find(({ adapter }) => !adapter?.reportsCost);
  if (run.settings.maxCostUsd && uncounted)
    notice(
      run,
      `${uncounted.label} reports no cost, so Ralph cannot enforce a limit in dollars. Limit its attempts or its minutes instead.`,
      { code: 'cost-unknown' },
    );
  let baselinePolicy: Promise<BaselinePolicy> | undefined;
  return {
    ...run,
    agent,
    reviewer: agents.reviewer,
    roster: new Roster(agents.fallbacks),
    budget: new Budget(run.settings, run.journal),
    askBaselinePolicy: (ask) => (baselinePolicy ??= ask()),
  };
}

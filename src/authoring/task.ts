/** One sentence, planned and run in one step. */
import { RalphError } from '../base/errors';
import { unanswered } from '../engine/protocol/questions';
import { usesWorktrees } from '../engine/run/start/plan';
import { describeAll, preflight } from '../engine/run/start/preflight';
import { dirtyQuestion } from '../engine/run/start/repository';
import { Journal } from '../engine/store/journal';
import { BusyError, lockOwner } from '../engine/store/lock';
import { readConfig } from '../workspace/config';
import type { Project } from '../workspace/project';
import type { Overrides } from '../workspace/settings';
import { planStories } from './plan';
import type { Proposal } from './proposal';
import { withReadOnlyAgent, type ReadOnlyAgentRequest } from './readOnlyAgent';

/** A task is often about checks that fail, and nobody has read its stories closely. */
export function taskOverrides(project: Project, overrides: Overrides): Overrides {
  const configured = readConfig(project).review;
  const review = configured === 'story' || configured === 'both' ? 'both' : 'final';
  return { ...overrides, baseline: overrides.baseline ?? 'require', review: overrides.review ?? review };
}

/** Finds what would keep the run from starting before any token is spent. An editor can settle a dirty tree later. */
export async function planTask(
  request: ReadOnlyAgentRequest,
  task: string,
  needsCleanTree: boolean,
): Promise<Proposal> {
  const { project, overrides } = request;
  const journal = Journal.of(project);
  const owner = journal && lockOwner(journal.dir);
  if (owner !== undefined) throw new BusyError(owner);
  const { problems, dirty, settings } = await preflight({ project, prds: [], overrides });

  if (needsCleanTree && !usesWorktrees(settings) && dirty.length > 0)
    problems.push(unanswered(dirtyQuestion(dirty)));
  if (problems.length > 0) throw new RalphError(describeAll(problems));
  return withReadOnlyAgent(request, (agent) => planStories(agent, { wish: task, isTask: true }));
}

/** One sentence, planned and run in one step. */
import { combineErrors, hasProblem, type RalphError } from '../base/errors';
import { openProject } from '../engine';
import { readConfig } from '../workspace/config';
import type { Overrides } from '../workspace/runOptions';
import type { Project } from '../workspace/project';
import { planStories } from './plan';
import type { Proposal } from './proposal';
import { type ReadOnlyAgentRequest, withReadOnlyAgent } from './readOnlyAgent';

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
  const { errors } = await openProject(project.folder).preview({ prds: [], overrides });
  // The run offers to settle these itself.
  const offered = (error: RalphError): boolean =>
    hasProblem(error, 'no-repository', 'cannot-start') ||
    (!needsCleanTree && hasProblem(error, 'dirty-tree'));
  const obstacles = errors.filter((error) => !offered(error));
  if (obstacles.length > 0) throw combineErrors(obstacles);
  return withReadOnlyAgent(request, (agent) => planStories(agent, { wish: task, isTask: true }));
}

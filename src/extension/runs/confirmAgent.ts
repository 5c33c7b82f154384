import type { RunRequest } from '../../engine/protocol/requests';
import { checksOf, type Preflight, preflight } from '../../engine/run/start/preflight';
import type { Ralph } from '../commands/command';
import { confirm } from '../inputs';

/** Before an agent first runs in a workspace, the person sees what it will be allowed to do. */
export async function confirmAgent({ context }: Ralph, request: RunRequest): Promise<boolean> {
  const found = await preflight(request);
  const { agent, settings } = found;
  // Preflight is about to name the problems, and nothing will run.
  if (!agent || found.problems.length > 0) return true;
  const key = `confirmed ${request.project.root} ${agent.adapter ? agent.name : agent.command} ${settings.permissions}`;
  if (context.workspaceState.get(key)) return true;
  if (!(await confirm('Let a coding agent work here unattended?', 'Run', describeRun(found, request))))
    return false;
  await context.workspaceState.update(key, true);
  return true;
}

function describeRun(found: Preflight, { project }: RunRequest): string {
  const { agent, settings, plans } = found;
  const access =
    settings.permissions === 'full' || !agent?.adapter
      ? 'do anything that you can do on this machine'
      : agent.adapter.workspaceAccess;
  const branches = plans.map(({ file, branch }) => branch ?? file.prd.branch?.value ?? 'the current one');
  return [
    `Agent: ${agent?.adapter ? agent.label : (agent?.command ?? '')}`,
    `It may ${access}.`,
    `Branch: ${branches.join(', ')}`,
    `Checks: ${checksOf(found, project).join(', ') || 'none found'}`,
  ].join('\n');
}

import type { RunPreview } from '../../engine/protocol';
import type { Project } from '../../workspace/project';
import type { Ralph } from '../commands/command';
import { confirm } from '../inputs';

/** Before an agent first runs in a workspace, the user sees what it will be allowed to do. */
export async function confirmAgent(
  { context }: Ralph,
  { root }: Project,
  preview: RunPreview,
): Promise<boolean> {
  const { agent, permissions } = preview;
  const key = `confirmed ${root} ${(agent?.adapter ? agent.name : agent?.command) ?? ''} ${permissions}`;
  if (context.workspaceState.get(key)) return true;
  if (!(await confirm('Let a coding agent work here unattended?', 'Run', describeRun(preview)))) return false;
  await context.workspaceState.update(key, true);
  return true;
}

function describeRun({ agent, permissions, plans, checks }: RunPreview): string {
  const access =
    permissions === 'full' || !agent?.adapter
      ? 'do anything that you can do on this machine'
      : agent.adapter.workspaceAccess;
  const branches = plans.map(({ file, branch }) => branch ?? file.prd.branch?.value ?? 'the current one');
  return [
    `Agent: ${agent?.adapter ? agent.label : (agent?.command ?? '')}`,
    `It may ${access}.`,
    `Branch: ${branches.join(', ')}`,
    `Checks: ${checks.join(', ') || 'none found'}`,
    'Each commit includes the PRD as it stands, with your edits to it.',
  ].join('\n');
}

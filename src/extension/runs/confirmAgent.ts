import * as vscode from 'vscode';
import { CheckList } from '../../loop/checks';
import type { RunRequest } from '../../loop/context';
import { type Survey, survey } from '../../loop/start/preflight';
import type { Ralph } from '../commands/command';
import { plainMessage } from '../plain';

/** Before an agent first runs in a workspace, the person sees what it will be allowed to do. */
export async function confirmAgent({ context }: Ralph, request: RunRequest): Promise<boolean> {
  const found = await survey(request);
  const { agent, settings } = found;
  // Preflight is about to name the problems, and nothing will run.
  if (!agent || found.problems.length > 0) return true;
  const key = `confirmed ${request.project.root} ${agent.adapter ? agent.name : agent.command} ${settings.permissions}`;
  if (context.workspaceState.get(key)) return true;
  const options = { modal: true, detail: plainMessage(describeRun(found, request)) };
  if (!(await vscode.window.showWarningMessage('Let a coding agent work here unattended?', options, 'Run')))
    return false;
  await context.workspaceState.update(key, true);
  return true;
}

function describeRun({ agent, settings, files, plans }: Survey, { project }: RunRequest): string {
  const access =
    settings.permissions === 'full' || !agent?.adapter
      ? 'do anything that you can do on this machine'
      : agent.adapter.workspaceAccess;
  const checks = new Set(files.flatMap(({ prd }) => new CheckList(settings, prd, project).commands(project)));
  const branches = plans.map(({ file, branch }) => branch ?? file.prd.branch?.value ?? 'the current one');
  return [
    `Agent: ${agent?.adapter ? agent.label : (agent?.command ?? '')}`,
    `It may ${access}.`,
    `Branch: ${branches.join(', ')}`,
    `Checks: ${[...checks].join(', ') || 'none found'}`,
  ].join('\n');
}

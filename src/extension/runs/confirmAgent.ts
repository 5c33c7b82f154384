import * as vscode from 'vscode';
import { PROOF_REQUIRED } from '../../engine/present';
import type { RunPreview } from '../../engine/protocol';
import { readConfig, writeSetting } from '../../workspace/config';
import type { Ralph } from '../commands/command';
import { Folder } from '../folder';
import { plainMessage } from '../plain';
import { capitalised } from '../../base/text';
import type { Project } from '../../workspace/project';

/** Before an agent first runs in a workspace, the user sees what it will be allowed to do. */
export async function confirmAgent(
  { context }: Ralph,
  folder: Folder,
  preview: RunPreview,
): Promise<boolean> {
  const { project } = folder;
  const { agent, permissions } = preview;
  const key = `confirmed ${project.root} ${(agent?.adapter ? agent.name : agent?.command) ?? ''} ${permissions}`;
  if (context.workspaceState.get(key)) return true;
  const options = { modal: true, detail: plainMessage(describeRun(preview)) };
  if (!(await vscode.window.showWarningMessage('Let a coding agent work here unattended?', options, 'Run')))
    return false;
  await context.workspaceState.update(key, true);
  if (readConfig(project).proof === undefined) await offerProof(project);
  return true;
}

/** The default writes nothing into the repository. */
async function offerProof(project: Project): Promise<void> {
  const choices = [
    {
      label: 'Report Proof',
      description: 'default',
      detail: 'A story is ticked when its checks pass. The report says whether a test proves it.',
    },
    {
      label: 'Require Proof',
      description: 'saved in .ralph/config.json',
      detail: capitalised(PROOF_REQUIRED),
    },
  ];
  const picked = await vscode.window.showQuickPick(choices, {
    title: 'When is a story done?',
    ignoreFocusOut: true,
  });
  if (picked === choices[1]) writeSetting(project, ['proof'], 'require');
}

function describeRun({ agent, permissions, plans, checks, sandbox, confinement }: RunPreview): string {
  const access =
    permissions === 'full' || !agent?.adapter
      ? 'do anything that you can do on this machine'
      : agent.adapter.workspaceAccess;
  const branches = plans.map(({ file, branch }) => branch ?? file.prd.branch?.value ?? 'the current one');
  return [
    `Agent: ${agent?.adapter ? agent.label : (agent?.command ?? '')}`,
    ...(sandbox === 'full' || (sandbox === 'files' && agent?.adapter) ? [] : [`It may ${access}.`]),
    confinement,
    `Branch: ${branches.join(', ')}`,
    `Checks: ${checks.join(', ') || 'none found'}`,
    'Each commit includes the PRD as it stands, with your edits to it.',
  ].join('\n');
}

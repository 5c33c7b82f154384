import * as vscode from 'vscode';
import { PROOF_REQUIRED } from '../../engine/present';
import type { RunPreview } from '../../engine/protocol';
import { readConfig, writeSetting } from '../../workspace/config';
import type { Ralph } from '../commands/command';
import { Folder } from '../folder';
import { plainMessage } from '../plain';

const PROOF_OFFER = `If you require proof, ${PROOF_REQUIRED} Your choice is saved in .ralph/config.json.`;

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
  const offersProof = readConfig(project).proof === undefined;
  const choice = await vscode.window.showWarningMessage(
    'Let a coding agent work here unattended?',
    {
      modal: true,
      detail: plainMessage([describeRun(preview), ...(offersProof ? [PROOF_OFFER] : [])].join('\n\n')),
    },
    // The first is the one that Enter chooses.
    ...(offersProof ? [{ title: 'Require Proof and Run', hasProof: true }] : []),
    { title: 'Run', hasProof: false },
  );
  if (choice === undefined) return false;
  if (offersProof) writeSetting(project, ['proof'], choice.hasProof ? 'require' : 'report');
  await context.workspaceState.update(key, true);
  return true;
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

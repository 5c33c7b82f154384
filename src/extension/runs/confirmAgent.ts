import * as vscode from 'vscode';
import { PROOF_REQUIRED, sandboxOffer } from '../../engine/present';
import type { RunPreview } from '../../engine/protocol';
import { readConfig, writeSetting } from '../../workspace/config';
import { sandboxChoice, saveSandboxChoice } from '../../workspace/userState';
import { signalOf } from '../cancellation';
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
  const trial =
    !preview.isSandboxed && sandboxChoice(project) === undefined
      ? await trySandbox(folder, preview.checks)
      : 'unavailable';
  const plain = [
    ...(offersProof ? [{ title: 'Require Proof and Run', hasProof: true, hasSandbox: false }] : []),
    { title: 'Run', hasProof: false, hasSandbox: false },
  ];
  const confined = {
    title: offersProof ? 'Require Proof and Run in Sandbox' : 'Run in Sandbox',
    hasProof: true,
    hasSandbox: true,
  };
  const offers = [offersProof && PROOF_OFFER, trial !== 'unavailable' && sandboxOffer(trial === 'passes')];
  const choice = await vscode.window.showWarningMessage(
    'Let a coding agent work here unattended?',
    { modal: true, detail: plainMessage([describeRun(preview), ...offers].filter(Boolean).join('\n\n')) },
    // The first is the one that Enter chooses.
    ...{ passes: [confined, ...plain], fails: [...plain, confined], unavailable: plain }[trial],
  );
  if (choice === undefined) return false;
  if (offersProof) writeSetting(project, ['proof'], choice.hasProof ? 'require' : 'report');
  if (trial !== 'unavailable') saveSandboxChoice(project, choice.hasSandbox);
  await context.workspaceState.update(key, true);
  return true;
}

function trySandbox(
  { engine }: Folder,
  checks: readonly string[],
): ReturnType<Folder['engine']['trySandbox']> {
  const options = {
    location: vscode.ProgressLocation.Notification,
    title: 'Trying the checks in the sandbox',
    cancellable: true,
  };
  return Promise.resolve(
    vscode.window.withProgress(options, (_, token) => engine.trySandbox(checks, signalOf(token))),
  );
}

function describeRun({ agent, permissions, plans, checks, isSandboxed }: RunPreview): string {
  const access =
    permissions === 'full' || !agent?.adapter
      ? 'do anything that you can do on this machine'
      : agent.adapter.workspaceAccess;
  const branches = plans.map(({ file, branch }) => branch ?? file.prd.branch?.value ?? 'the current one');
  return [
    `Agent: ${agent?.adapter ? agent.label : (agent?.command ?? '')}`,
    isSandboxed ? 'It works in the sandbox.' : `It may ${access}.`,
    `Branch: ${branches.join(', ')}`,
    `Checks: ${checks.join(', ') || 'none found'}`,
    'Each commit includes the PRD as it stands, with your edits to it.',
  ].join('\n');
}

import * as vscode from 'vscode';
import type { Adapter } from '../../agents/adapter';
import { ADAPTERS, findProgram } from '../../agents/choose';
import { userOverrides, setAgent } from '../settings';
import type { Command } from './command';

export const selectAgent: Command = async () => {
  const current = userOverrides().agent;
  const agents = ADAPTERS.map((adapter) => ({ adapter, isInstalled: findProgram(adapter) !== undefined }));
  const group = (
    label: string,
    isInstalled: boolean,
  ): (vscode.QuickPickItem & Partial<(typeof agents)[number]>)[] => [
    { label, kind: vscode.QuickPickItemKind.Separator },
    ...agents
      .filter((agent) => agent.isInstalled === isInstalled)
      .map((agent) => ({
        ...agent,
        label: agent.adapter.label,
        description: agent.adapter.name === current ? 'current' : '',
        detail: isInstalled ? `May ${agent.adapter.workspaceAccess}` : `To install: ${agent.adapter.install}`,
      })),
  ];
  const automatic: ReturnType<typeof group>[number] = {
    label: 'Automatic',
    description: current ? '' : 'current',
    detail: "The project's choice, or else the first agent that is installed",
  };
  const picked = await vscode.window.showQuickPick(
    [automatic, ...group('installed', true), ...group('not installed', false)],
    {
      placeHolder: 'Which coding agent should build your stories?',
      ignoreFocusOut: true,
    },
  );
  if (!picked) return;
  const { adapter, isInstalled } = picked;
  await setAgent(adapter?.name);
  if (adapter && !isInstalled) void offerInstall(adapter);
};

async function offerInstall({ label, install }: Adapter): Promise<void> {
  const page = /https:\S+/.exec(install)?.[0];
  const message = `${label} is not on the PATH. Install it before you run: ${install}`;
  if (!(await vscode.window.showWarningMessage(message, page ? 'Open the Page' : 'Copy the Command'))) return;
  await (page ? vscode.env.openExternal(vscode.Uri.parse(page)) : vscode.env.clipboard.writeText(install));
}

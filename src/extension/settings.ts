import * as vscode from 'vscode';
import { AGENT_NAMES } from '../workspace/agentNames';
import type { Overrides } from '../workspace/runOptions';

function section(): vscode.WorkspaceConfiguration {
  return vscode.workspace.getConfiguration('ralph');
}

export function userOverrides(): Overrides {
  const model = section().get<string>('model')?.trim();
  const args = section().inspect<string[]>('agentArgs')?.globalValue;
  return {
    agent: AGENT_NAMES.find((name) => name === section().get('agent')),
    model: model === '' ? undefined : model,
    // A workspace's settings are a file in the repository, and no such file may lift the agent's limits.
    agentArgs: args?.length ? args : undefined,
    permissions: section().inspect('permissions')?.globalValue === 'full' ? 'full' : 'workspace',
  };
}

export function prdLocations(): string[] {
  return section().get<string[]>('prdLocations') ?? [];
}

export function storyClick(): 'ask' | 'run' | 'open' {
  return section().get('storyClick') ?? 'ask';
}

export function notificationLevel(): 'all' | 'problems' | 'off' {
  return section().get('notifications') ?? 'all';
}

/** A model is chosen for one agent, so it goes when the agent changes. */
export async function setAgent(name: string | undefined): Promise<void> {
  if (name === userOverrides().agent) return;
  const isGlobal = section().inspect('agent')?.workspaceValue === undefined;
  await section().update('agent', name, isGlobal);
  await section().update('model', undefined, isGlobal);
}

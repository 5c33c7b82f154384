/** What an agent may do in the sandbox. */
import { mkdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { unlessSystemError } from '../base/errors';
import type { Grants } from '../process/confinement';
import { hostOf } from './adapter';
import type { AgentRequest } from './call';
import { ADAPTERS } from './choose';

// A user who points an agent at another address has made that its vendor.
const ADDRESS_VARIABLE = /^(?:ANTHROPIC|OPENAI|GOOGLE_GEMINI|COPILOT_PROVIDER)_BASE_URL$|^AMP_URL$/;

/** A command that names a CLI which Ralph knows gets what that CLI needs. */
export function grantsFor(
  { agent, supervisor, sharedDir }: AgentRequest,
  ...folders: string[]
): Grants | undefined {
  if (!supervisor.sandbox) return undefined;
  const adapter =
    agent.adapter ?? ADAPTERS.find(({ program }) => new RegExp(`\\b${program}\\b`).test(agent.command));
  const { hosts = [], write = [], keep = [], variables } = adapter?.needs() ?? {};
  const atHome = (path: string): string => resolve(homedir(), path);
  const role = agent.adapter ? 'agent' : 'agent-command';
  if (!supervisor.sandbox.covers(role)) return { role, variables };
  for (const path of write) unlessSystemError(() => mkdirSync(atHome(path), { recursive: true }));
  const addresses = Object.entries(process.env).flatMap(([name, value]) =>
    ADDRESS_VARIABLE.test(name) ? hostOf(value) : [],
  );
  return {
    role,
    hosts: [...hosts, ...addresses],
    write: [...write.map(atHome), ...folders, ...(sharedDir ? [sharedDir] : [])],
    keep: keep.map(atHome),
    variables,
  };
}

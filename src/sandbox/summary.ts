import type { SandboxMode } from '../workspace/configSchema';

/** What is confined, in one line. `obstacle` is why the default has given way. */
export function confinementLine(
  mode: SandboxMode,
  agent: { adapter?: unknown } | undefined,
  obstacle?: string,
): string {
  if (obstacle) return `Nothing is confined. ${obstacle}`;
  if (mode === 'off') return 'Nothing is confined: the sandbox is off.';
  if (mode === 'full')
    return "In the sandbox, the agent, the checks and the hooks write only in their worktree, cannot read your credentials, and reach only the agent's vendor and your package registries.";
  const limits =
    'write only in their worktree, caches and temporary folders, and cannot read your credentials.';
  return agent && !agent.adapter
    ? `In the sandbox, the checks ${limits} Your agent command runs outside it.`
    : `In the sandbox, the agent and the checks ${limits} The network is open.`;
}

/** `cause` is what works, as in "The checks pass". */
export function droppedLine(cause: string, refusals: readonly string[] = []): string {
  const remedy =
    refusals[0] ??
    'docs/sandbox.md says how to allow a folder or a credential, and "sandbox": false in the config saves the try.';
  return `Nothing is confined. ${cause} only outside the sandbox, so Ralph goes on without it. ${remedy}`;
}

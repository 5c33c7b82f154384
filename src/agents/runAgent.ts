import type { AgentRequest, AgentResult } from './call';
import { KillTimer } from './killTimer';
import { runCli } from './runCli';
import { runShellAgent } from './runShellAgent';

/** Runs a fresh agent to its end. When `signal` stops it, the result says only how far it got. */
export async function runAgent(request: AgentRequest): Promise<AgentResult> {
  const { agent } = request;
  const killTimer = new KillTimer(request.signal);
  try {
    if (agent.adapter) return await runCli(request, agent, killTimer);
    const run = agent.speaksAcp ? (await import('./runAcp')).runAcp : runShellAgent;
    return await run(request, agent.command, killTimer);
  } finally {
    killTimer.dispose();
  }
}

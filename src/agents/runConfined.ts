/** The default sandbox must not be why an agent cannot log in. */
import { outsideSandbox, Sandbox } from '../sandbox/sandbox';
import { runAgent } from './runAgent';
import type { AgentResult, AgentRequest } from './call';

const LACKS_ACCESS = /credential|keychain|keyring|read-only file system|\bE(?:PERM|ACCES|ROFS)\b/i;

export interface Fallback {
  /** Whether the agent has changed a file. */
  hasWritten: () => Promise<boolean>;
  /** Its login has worked only outside the sandbox, which is off from now on. */
  onDropped: (refusals: readonly string[]) => void;
}

function couldNotBegin({ error, hasUsedTools, refusals = [] }: AgentResult): boolean {
  return (
    !hasUsedTools &&
    error !== undefined &&
    (error.class === 'login' || refusals.length > 0 || LACKS_ACCESS.test(error.message))
  );
}

export async function runConfined(
  request: AgentRequest,
  { hasWritten, onDropped }: Fallback,
): Promise<AgentResult> {
  const { sandbox } = request.supervisor;
  if (!(sandbox instanceof Sandbox)) return runAgent(request);
  const onTool = (line: string): void => {
    sandbox.hasAgentWorked = true;
    request.onTool?.(line);
  };
  const inside = await runAgent({ ...request, onTool });
  // An agent that only waits for its model has not begun.
  if (!inside.error || (!request.signal.aborted && (await hasWritten()))) sandbox.hasAgentWorked = true;
  if (!request.agent.adapter || !sandbox.mayGiveWay || !couldNotBegin(inside) || request.signal.aborted)
    return inside;

  request.write('Trying its login outside the sandbox.\n');
  const drop = (): void => {
    if (sandbox.isDropped) return;
    sandbox.isDropped = true;
    onDropped(inside.refusals ?? []);
  };
  const outside = await outsideSandbox(() =>
    runAgent({ ...request, onTool: (line) => (drop(), onTool(line)) }),
  );
  if (!outside.error) drop();
  return outside;
}

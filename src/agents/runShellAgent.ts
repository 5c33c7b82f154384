/** Runs an agent command, whose output is plain text. */
import { Tail } from '../process/output';
import { runCommand } from '../process/run';
import { type AgentRequest, type AgentResult, describeExit, lastLines, timeoutError } from './call';
import { classify, classifyLines } from './errors';
import type { KillTimer } from './killTimer';
import { hasVerdictLine } from './verdict';

/** Plain output has no final event, so a verdict counts as one only after a longer silence. */
const VERDICT_GRACE_MS = 15_000;

export async function runShellAgent(
  request: AgentRequest,
  command: string,
  killTimer: KillTimer,
): Promise<AgentResult> {
  const tails = { stdout: new Tail(256 * 1024), stderr: new Tail(8000) };
  const ending = new Tail(400);
  const result = await runCommand({
    ...request,
    command,
    env: { ...request.env, RALPH_MODEL: request.agent.model },
    input: request.prompt,
    signal: killTimer.signal,
    onOutput: (text, stream) => {
      request.write(text);
      tails[stream].add(text);
      ending.add(text.slice(-400));
      killTimer.after(hasVerdictLine(ending.text) ? VERDICT_GRACE_MS : undefined);
    },
  });
  const { mask = (text: string): string => text } = request;
  const finalText = mask(tails.stdout.text);
  if (result.exitCode === 0 || (result.endedBy && hasVerdictLine(ending.text)))
    return { finalText, usage: {} };
  if (result.endedBy) return { finalText, usage: {}, error: timeoutError(request, result) };
  // An agent that echoes its prompt must not turn a story's text into an error.
  const lines = [...lastLines(finalText, 3), ...lastLines(mask(tails.stderr.text), 5)].filter(
    (line) => !request.prompt.includes(line),
  );
  const error =
    classifyLines(lines) ?? classify(`${describeExit(result)} ${lines.at(-1) ?? ''}`, undefined, 'other');
  return { finalText, usage: {}, error };
}

/** Runs an agent command, whose output is plain text. */
import { Tail } from '../process/output';
import { runCommand } from '../process/run';
import { type AgentRequest, type AgentResult, exitWords, lastLines, timeoutError } from './call';
import { classify, classifyLines } from './errors';
import type { Dismissal } from './killTimer';
import { hasVerdictLine } from './verdict';

/** Plain output has no final event, so a verdict counts as one only after a longer silence. */
const VERDICT_GRACE_MS = 15_000;

export async function runShellAgent(
  request: AgentRequest,
  command: string,
  dismissal: Dismissal,
): Promise<AgentResult> {
  const tails = { stdout: new Tail(256 * 1024), stderr: new Tail(8000) };
  const ending = new Tail(400);
  const result = await runCommand({
    ...request,
    command,
    env: { ...request.env, RALPH_MODEL: request.agent.model },
    input: request.prompt,
    signal: dismissal.signal,
    onOutput: (text, stream) => {
      request.write(text);
      tails[stream].add(text);
      ending.add(text.slice(-400));
      dismissal.after(hasVerdictLine(ending.text) ? VERDICT_GRACE_MS : undefined);
    },
  });
  const words = tails.stdout.text;
  if (result.exitCode === 0 || (result.endedBy && hasVerdictLine(ending.text))) return { words, usage: {} };
  if (result.endedBy) return { words, usage: {}, error: timeoutError(request, result) };
  // An agent that echoes its prompt must not turn a story's text into an error.
  const lines = [...lastLines(words, 3), ...lastLines(tails.stderr.text, 5)].filter(
    (line) => !request.prompt.includes(line),
  );
  const error =
    classifyLines(lines) ?? classify(`${exitWords(result)} ${lines.at(-1) ?? ''}`, undefined, 'other');
  return { words, usage: {}, error };
}

/** Runs an agent command, whose output is plain text. */
import { Tail } from '../process/output';
import { runCommand } from '../process/run';
import { maskSecrets } from '../secrets/secrets';
import { type AgentRequest, type AgentResult, describeExit, lastLines, timeoutError } from './call';
import { classify, classifyLines } from './errors';
import { grantsFor } from './grants';
import type { KillTimer } from './killTimer';
import { hasVerdictLine, readVerdict } from './verdict';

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
    grants: grantsFor(request),
    signal: killTimer.signal,
    onOutput: (text, stream) => {
      request.write(text);
      tails[stream].add(text);
      ending.add(text.slice(-400));
      killTimer.after(hasVerdictLine(ending.text) ? VERDICT_GRACE_MS : undefined);
    },
  });
  const finalText = maskSecrets(tails.stdout.text);
  const { refusals } = result;
  if (result.endedBy)
    return {
      finalText,
      usage: {},
      error: hasVerdictLine(ending.text) ? undefined : timeoutError(request, result),
    };
  // An agent that echoes its prompt must not turn a story's text into an error.
  const ownLines = (text: string, amount: number): string[] =>
    lastLines(text, amount).filter((line) => !request.prompt.includes(line));
  const errors = maskSecrets(tails.stderr.text);
  if (result.exitCode === 0) {
    // A wrapper may have lost the exit code.
    const error = readVerdict(finalText, request.prompt).says
      ? undefined
      : classifyLines(ownLines(maskSecrets(ending.text), 2).filter(isNotice));
    return { finalText, refusals, usage: {}, error: error?.class === 'usage-limit' ? error : undefined };
  }
  const lines = [...ownLines(finalText, 3), ...ownLines(errors, 5)];
  const error =
    classifyLines(lines) ?? classify(`${describeExit(result)} ${lines.at(-1) ?? ''}`, undefined, 'other');
  return { finalText, refusals, usage: {}, error };
}

/** A CLI's own message about a limit, as against an agent that reports its work on a rate limiter. */
export function isNotice(line: string): boolean {
  return (
    /^\W*(?:you(?:.ve| have| exceeded)|(?:[\w-]+ ){0,3}(?:limit|quota)\b|(?:\w+ )?error\b|429\b)/i.test(
      line,
    ) && !/\b(?:added|implemented|returns?|tests?)\b/i.test(line)
  );
}

/** Runs an agent CLI that has an adapter, and reads its JSON stream. */
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { tryParseJson } from '../base/json';
import { shorten } from '../base/text';
import { LineSplitter, Tail } from '../process/output';
import { type CommandResult, runCommand } from '../process/run';
import type { Adapter } from './adapter';
import { type AgentRequest, type AgentResult, describeExit, lastLines, timeoutError } from './call';
import type { Agent } from './choose';
import { type AgentError, classify, classifyLines } from './errors';
import { grantsFor } from './grants';
import type { KillTimer } from './killTimer';
import { Session } from './session';
import { streamMask } from '../secrets/secrets';
import { readVerdict } from './verdict';

/** How long a CLI may take to exit after its final result. */
const EXIT_GRACE_MS = 5000;

const LONGEST_EVENT = 8 * 1024 * 1024;

export async function runCli(
  request: AgentRequest,
  agent: Agent & { adapter: Adapter },
  killTimer: KillTimer,
): Promise<AgentResult> {
  const { adapter, program, model } = agent;
  const session = new Session(request, (isFatal) => killTimer.after(isFatal ? 0 : EXIT_GRACE_MS));
  const stderr = new Tail(8000);
  const mask = streamMask();
  const onStderr = (raw: string): void => {
    const line = mask(raw);
    stderr.add(`${line}\n`);
    adapter.readStderr?.(line, session);
  };
  const lines = {
    stdout: new LineSplitter(LONGEST_EVENT, (line) => readEvent(adapter, mask(line), session)),
    stderr: new LineSplitter(64 * 1024, onStderr),
  };
  let isInterrupted = false;
  const launchRequest = {
    ...request,
    model,
    isConfined: request.supervisor.sandbox?.covers('agent'),
    scratchDir: mkdtempSync(join(tmpdir(), 'ralph-')),
  };
  try {
    const { args, lastArgs = [], env } = adapter.launch(launchRequest);
    const result = await runCommand({
      ...request,
      command: [program, ...args, ...(agent.args ?? []), ...lastArgs],
      // A CLI that has given its result has nothing more to say.
      askToEnd(interrupt) {
        isInterrupted =
          adapter.reportsOnInterrupt === true && !session.ending && process.platform !== 'win32';
        if (isInterrupted) interrupt();
        return isInterrupted;
      },
      env: { ...request.env, ...env },
      input: request.prompt,
      grants: grantsFor(request, launchRequest.scratchDir),
      signal: killTimer.signal,
      onOutput: (text, stream) => lines[stream].add(text),
    });
    lines.stdout.endLine();
    lines.stderr.endLine();
    session.endLine();
    adapter.afterExit?.(launchRequest, session);
    // The result that an interrupt brings is no ending of the agent's own.
    if (isInterrupted as boolean) session.ending = undefined;
    const error = cliError(request, result, session, lastLines(stderr.text, 20));
    if (error && !request.signal.aborted)
      for (const line of lastLines(stderr.text, 8)) session.note(shorten(line, 300));
    return {
      finalText: mask(session.finalText.text),
      usage: session.usage,
      error,
      denials: [...session.denials],
      hasUsedTools: session.hasUsedTools,
      refusals: result.refusals,
    };
  } finally {
    rmSync(launchRequest.scratchDir, { recursive: true, force: true });
  }
}

function readEvent(adapter: Adapter, line: string, session: Session): void {
  if (!line.startsWith('{')) return session.note(shorten(line, 300));
  // A line that was cut short is no event.
  const event = adapter.eventSchema.safeParse(tryParseJson(line));
  if (event.success) adapter.read(event.data, session);
}

export function cliError(
  request: AgentRequest,
  result: CommandResult,
  session: Session,
  stderr: string[],
): AgentError | undefined {
  const { ending, retryError } = session;
  if (ending?.error)
    return ending.error.class === 'other' ? (classifyLines(stderr) ?? ending.error) : ending.error;
  if (ending && (result.exitCode === 0 || result.endedBy)) return cutShortError(request, session);
  // An agent that ran out of time while retrying was waiting for the service, not working.
  if (retryError && retryError.class !== 'other') return retryError;
  if (result.endedBy) return timeoutError(request, result);
  const said =
    result.exitCode === 0
      ? 'It ended without giving a result.'
      : `${describeExit(result)} ${stderr.at(-1) ?? ''}`;
  return classifyLines(stderr) ?? classify(said, undefined, 'other');
}

/** A CLI may report success for a turn that has merely stopped. Only a verdict outweighs that. */
function cutShortError({ prompt }: AgentRequest, { unfinished, finalText }: Session): AgentError | undefined {
  const hasVerdict = readVerdict(finalText.text, prompt).says !== undefined;
  return unfinished && !hasVerdict
    ? { class: 'other', message: `Its turn was cut short ${unfinished}.` }
    : undefined;
}

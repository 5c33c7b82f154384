import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { shorten } from '../prd/text';
import { LineSplitter, plainText, Tail } from '../process/output';
import { type CommandOptions, type CommandResult, runCommand } from '../process/run';
import type { Adapter, LaunchRequest, Usage } from './adapter';
import type { Agent } from './choose';
import { type AgentError, classify, classifyLines } from './errors';
import { Session } from './session';
import { hasVerdictLine } from './verdict';

export interface AgentRequest
  extends
    Pick<CommandOptions, 'cwd' | 'env' | 'supervisor' | 'signal' | 'timeoutSeconds' | 'idleSeconds'>,
    Pick<LaunchRequest, 'access' | 'maxCostUsd'> {
  agent: Agent;
  prompt: string;
  /** Receives the readable transcript. */
  write: (text: string) => void;
}

export interface AgentResult {
  /** The end of what the agent said. */
  words: string;
  usage: Usage;
  error?: AgentError;
}

/** How long a CLI may take to exit after its final result. */
const EXIT_GRACE_MS = 5000;
/** Plain output has no final event, so a verdict counts as one only after a longer silence. */
const VERDICT_GRACE_MS = 15_000;
const LONGEST_EVENT = 8 * 1024 * 1024;

/** Runs a fresh agent to its end. When `signal` stops it, the result says only how far it got. */
export async function runAgent(request: AgentRequest): Promise<AgentResult> {
  const { agent } = request;
  const dismissal = new Dismissal(request.signal);
  try {
    return agent.adapter
      ? await runCli(request, agent, dismissal)
      : await runShellAgent(request, agent.command, dismissal);
  } finally {
    dismissal.dispose();
  }
}

/** Ends an agent that has said all it will, or that the person has stopped. */
class Dismissal {
  private readonly controller = new AbortController();
  private timer?: NodeJS.Timeout;
  private readonly now = (): void => this.controller.abort();
  readonly signal = this.controller.signal;

  constructor(private readonly stop: AbortSignal) {
    if (stop.aborted) this.now();
    stop.addEventListener('abort', this.now);
  }

  after(milliseconds: number | undefined): void {
    clearTimeout(this.timer);
    if (milliseconds !== undefined) this.timer = setTimeout(this.now, milliseconds);
  }

  dispose(): void {
    this.after(undefined);
    this.stop.removeEventListener('abort', this.now);
  }
}

async function runCli(
  request: AgentRequest,
  agent: Agent & { adapter: Adapter },
  dismissal: Dismissal,
): Promise<AgentResult> {
  const { adapter, program, model } = agent;
  const session = new Session(request.write, (isHopeless) => dismissal.after(isHopeless ? 0 : EXIT_GRACE_MS));
  const stderr = new Tail(8000);
  const onStderr = (line: string): void => {
    stderr.add(`${line}\n`);
    adapter.readStderr?.(line, session);
  };
  const lines = {
    stdout: new LineSplitter(
      LONGEST_EVENT,
      (line) => readEvent(adapter, line, session),
      () => undefined,
    ),
    stderr: new LineSplitter(64 * 1024, onStderr, () => undefined),
  };
  const launchRequest = { ...request, model, scratchDir: mkdtempSync(join(tmpdir(), 'ralph-')) };
  try {
    const { args, env } = adapter.launch(launchRequest);
    const result = await runCommand({
      ...request,
      command: [program, ...args],
      env: { ...request.env, ...env },
      input: request.prompt,
      signal: dismissal.signal,
      onOutput: (text, stream) => lines[stream].add(text),
    });
    lines.stdout.endLine();
    lines.stderr.endLine();
    session.endLine();
    adapter.afterExit?.(launchRequest, session);
    const error = cliError(request, result, session, lastLines(stderr.text, 20));
    if (error && !request.signal.aborted)
      for (const line of lastLines(stderr.text, 8)) session.note(shorten(line, 300));
    return { words: session.words.text, usage: session.usage, error };
  } finally {
    rmSync(launchRequest.scratchDir, { recursive: true, force: true });
  }
}

function readEvent(adapter: Adapter, line: string, session: Session): void {
  if (!line.startsWith('{')) return session.note(shorten(line, 300));
  try {
    adapter.read(JSON.parse(line) as never, session);
  } catch (error) {
    // A cut line, or an event of a shape that this version does not know.
    if (!(error instanceof SyntaxError || error instanceof TypeError)) throw error;
  }
}

function cliError(
  request: AgentRequest,
  result: CommandResult,
  session: Session,
  stderr: string[],
): AgentError | undefined {
  const { ending, retryError } = session;
  if (ending?.error)
    return ending.error.class === 'other' ? (classifyLines(stderr) ?? ending.error) : ending.error;
  if (ending && (result.exitCode === 0 || result.endedBy)) return undefined;
  // An agent that ran out of time while retrying was waiting for the service, not working.
  if (retryError && retryError.class !== 'other') return retryError;
  if (result.endedBy) return timeoutError(request, result);
  const said =
    result.exitCode === 0
      ? 'It ended without giving a result.'
      : `${exitWords(result)} ${stderr.at(-1) ?? ''}`;
  return classifyLines(stderr) ?? classify(said, undefined, 'other');
}

async function runShellAgent(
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

function lastLines(text: string, amount: number): string[] {
  const lines = plainText(text.slice(-8000)).split('\n');
  return lines
    .map((line) => line.trim())
    .filter(Boolean)
    .slice(-amount);
}

function exitWords({ exitCode }: CommandResult): string {
  return exitCode === undefined ? 'It was killed, or could not start.' : `It exited with code ${exitCode}.`;
}

function timeoutError({ timeoutSeconds, idleSeconds }: AgentRequest, { endedBy }: CommandResult): AgentError {
  const message =
    endedBy === 'idle'
      ? `It timed out after printing nothing for ${idleSeconds ?? 0} seconds.`
      : `It timed out after ${timeoutSeconds} seconds.`;
  return { class: 'other', message };
}

import type { Agent } from '../../agents/choose';
import { lastBytes } from '../../agents/promptText';
import { plainText } from '../../base/terminalText';
import type { Checkout } from '../../git/checkout';
import { ErrorLines } from '../../process/errorLines';
import { Tail } from '../../process/output';
import { type CommandOptions, runCommand } from '../../process/run';
import type { Supervisor } from '../../process/supervisor';
import { MaskedStream } from '../../secrets/secrets';
import type { Settings } from '../../workspace/settings';
import type { ProjectContext } from '../store/journal';
import type { AgentLog } from '../store/transcript';
import type { Crowd } from './crowd';

/** The user's repository, while a run or an operation holds its lock. */
export interface Repository extends ProjectContext {
  /** Of the run or the operation. */
  id: string;
  /** The user's checkout. */
  checkout: Checkout;
}

/** What it takes to run commands and record them, in a run or outside one. */
export interface RepoSession extends Repository {
  settings: Settings;
  crowd: Crowd;
  signal: AbortSignal;
  supervisor: Supervisor;
  /** Absent where no agent starts. */
  agent?: Agent;
}

export interface LoggedResult {
  exitCode?: number;
  timedOut: boolean;
  /** Its end. */
  output: string;
  /** All of a short output. Of a long one, the lines that name errors, and its end. */
  excerpt: string;
  /** What the sandbox has refused it, each with its remedy. */
  refusals?: string[];
}

const ROOM = { errors: 3400, end: 1200 };

interface LoggedOptions extends Partial<CommandOptions> {
  command: CommandOptions['command'];
  cwd: string;
  /** Gets stdout as it comes, then nothing at its end, and returns what is to be logged. */
  filterStdout?: (text?: string) => string;
}

/** Runs a command as a check runs: with `CI=1`, no stdin and a timeout, into the transcript. */
export async function runLogged(
  session: RepoSession,
  log: AgentLog,
  { filterStdout, ...options }: LoggedOptions,
): Promise<LoggedResult> {
  const tail = new Tail(16_000);
  const errors = new ErrorLines(ROOM.errors);
  const masked = new MaskedStream((text) => {
    tail.add(text);
    errors.add(text);
  });
  const record = (text: string): void => {
    log.write(text);
    masked.write(text);
  };
  const { exitCode, endedBy, refusals } = await runCommand({
    supervisor: session.supervisor,
    signal: session.signal,
    onOutput: (text, stream) => record(stream === 'stdout' && filterStdout ? filterStdout(text) : text),
    ...options,
    timeoutSeconds: options.timeoutSeconds ?? session.settings.checkTimeoutSeconds,
    env: { CI: '1', ...options.env },
  });
  if (endedBy === 'signal') (options.signal ?? session.signal).throwIfAborted();
  record(filterStdout?.() ?? '');
  masked.flush();
  const output = plainText(tail.text).trim();
  const isShort = output.length <= ROOM.errors + ROOM.end;
  const excerpt =
    isShort || !errors.text
      ? lastBytes(output, ROOM.errors + ROOM.end)
      : `${errors.text}\n\n${lastBytes(output, ROOM.end)}`;
  return { exitCode, output, excerpt, refusals, timedOut: endedBy === 'timeout' };
}

/** Where commands run: a checkout, and the project's folder in it. */
export interface WorkingFolder {
  root: string;
  folder: string;
  /** What every command there gets. */
  env?: NodeJS.ProcessEnv;
}

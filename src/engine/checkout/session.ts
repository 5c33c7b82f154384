import type { Agent } from '../../agents/choose';
import { plainText } from '../../base/terminalText';
import type { Checkout } from '../../git/checkout';
import { Tail } from '../../process/output';
import { type CommandOptions, runCommand } from '../../process/run';
import type { Supervisor } from '../../process/supervisor';
import type { Project } from '../../workspace/project';
import type { Settings } from '../../workspace/settings';
import type { Journal } from '../store/journal';
import type { Transcript } from '../store/transcript';

/** What it takes to run commands in a checkout and to record that, in a run or outside one. */
export interface RepoSession {
  id: string;
  project: Project;
  /** The person's checkout. */
  checkout: Checkout;
  settings: Settings;
  journal: Journal;
  control: { signal: AbortSignal };
  supervisor: Supervisor;
  /** Absent where no agent starts. */
  agent?: Agent;
}

/** Runs a command as a check runs: with `CI=1`, no stdin and a timeout, into the transcript. */
export async function runLogged(
  run: RepoSession,
  log: Transcript,
  options: Pick<CommandOptions, 'command' | 'cwd'> & Partial<CommandOptions>,
): Promise<{ exitCode?: number; output: string; timedOut: boolean }> {
  const tail = new Tail(16_000);
  const { exitCode, endedBy } = await runCommand({
    supervisor: run.supervisor,
    signal: run.control.signal,
    timeoutSeconds: run.settings.checkTimeoutSeconds,
    onOutput: (text) => {
      log.write(text);
      tail.add(text);
    },
    ...options,
    env: options.env ?? { CI: '1' },
  });
  if (endedBy === 'signal') (options.signal ?? run.control.signal).throwIfAborted();
  return { exitCode, output: plainText(tail.text).trim(), timedOut: endedBy === 'timeout' };
}

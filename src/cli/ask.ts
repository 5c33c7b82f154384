import { createInterface } from 'node:readline/promises';
import { codeOf } from '../base/errors';
import { plainText } from '../base/terminalText';
import { RunEnd } from '../engine/protocol';
import { printError } from './output';

export function hasTerminal(): boolean {
  return process.stdin.isTTY && process.stderr.isTTY;
}

/** One line from the user. Undefined after Ctrl+C or Ctrl+D, or once `signal` has aborted. */
export async function askLine(prompt: string, signal = interrupted): Promise<string | undefined> {
  const reader = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<undefined>((resolve) => reader.once('close', () => resolve(undefined)));
  // While it reads, readline keeps Ctrl+C from the process.
  reader.once('SIGINT', () => {
    reader.close();
    process.kill(process.pid, 'SIGINT');
  });
  try {
    return (await Promise.race([reader.question(prompt, { signal }), closed]))?.trim();
  } catch (error) {
    if (codeOf(error) === 'ABORT_ERR') return undefined;
    throw error;
  } finally {
    reader.close();
  }
}

/** An empty answer chooses nothing. */
export async function askChoice<Choice extends { label: string }>(
  choices: readonly Choice[],
  signal?: AbortSignal,
): Promise<Choice | undefined> {
  printError(choices.map((choice, index) => `  ${index + 1}. ${choice.label}`).join('\n'));
  for (;;) {
    const line = await askLine('Type a number, or press Enter to decide later: ', signal);
    const choice = choices[Number(line) - 1];
    if (!line || choice) return choice;
  }
}

/** Without a terminal, only `--yes` agrees. */
export async function confirm(question: string, yes: boolean | undefined): Promise<boolean> {
  if (yes) return true;
  if (hasTerminal()) return /^y/i.test((await askLine(`${plainText(question)} [y/N] `)) ?? '');
  printError(`${question} Nothing was changed: run it again with --yes, or in a terminal.`);
  return false;
}

let interrupted: AbortSignal | undefined;

/** Aborts on Ctrl+C, on a polite kill and when the terminal closes. */
export function interruption(): AbortSignal {
  if (interrupted) return interrupted;
  const controller = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const)
    process.on(signal, () => controller.abort(new RunEnd('stopped', 'Stopped.')));
  return (interrupted = controller.signal);
}

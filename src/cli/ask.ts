import { createInterface } from 'node:readline/promises';
import { RunEnd } from '../loop/ending';
import { type Answer, detailLines, type Question, type RunHost } from '../loop/host';
import { plainText } from '../process/output';
import { printError } from './output';

export function hasTerminal(): boolean {
  return process.stdin.isTTY && process.stderr.isTTY;
}

/** One line from the person. Undefined after Ctrl+C or Ctrl+D, or once `signal` has aborted. */
export async function askLine(prompt: string, signal = interrupted): Promise<string | undefined> {
  const reader = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<undefined>((resolve) => reader.once('close', () => resolve(undefined)));
  // While it reads, readline keeps Ctrl+C from the process.
  reader.once('SIGINT', () => {
    reader.close();
    process.kill(process.pid, 'SIGINT');
  });
  try {
    return (await Promise.race([reader.question(prompt, { signal }).catch(() => undefined), closed]))?.trim();
  } finally {
    reader.close();
  }
}

/** An empty answer chooses nothing. */
export async function askChoice<Choice extends string>(
  choices: readonly Choice[],
  signal?: AbortSignal,
): Promise<Choice | undefined> {
  printError(choices.map((choice, index) => `  ${index + 1}. ${choice}`).join('\n'));
  for (;;) {
    const line = await askLine('Type a number, or nothing to leave it: ', signal);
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

/** `around` lets a live progress line step aside for a question. */
export function terminalHost(
  yes: boolean | undefined,
  around: <T>(asking: () => Promise<T>) => Promise<T> = (asking) => asking(),
): RunHost {
  const isAttended = hasTerminal();
  return {
    isAttended,
    signal: interruption(),
    async ask<Choice extends string>(
      question: Question<Choice>,
      signal?: AbortSignal,
    ): Promise<Answer<Choice> | undefined> {
      const { kind, routine } = question;
      if (yes && routine && kind !== 'held') return { choice: routine };
      // These have flags and git commands for an answer.
      if (!isAttended || kind === 'dirty' || kind === 'baseline' || (yes && kind === 'setup'))
        return undefined;
      return around(async () => {
        const isHold = kind === 'held' || kind === 'review';
        printError(
          [...(isHold ? [] : [question.message]), ...detailLines(question).map((line) => `  ${line}`)].join(
            '\n',
          ),
        );
        const choice = await askChoice(question.choices, signal);
        if (!choice && isHold && !signal?.aborted)
          printError('The run waits. "ralph resume" asks again, and Ctrl+C stops it.');
        const note = choice?.endsWith('Note')
          ? await askLine('Your note for the agent: ', signal)
          : undefined;
        return choice && { choice, note };
      });
    },
  };
}

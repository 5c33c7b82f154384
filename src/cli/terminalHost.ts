import { type Answer, detailLines, type Question, type RunHost } from '../engine/protocol/questions';
import { askChoice, askLine, hasTerminal, interruption } from './ask';
import { printError } from './output';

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
      const { kind, defaultChoice } = question;
      if (yes && defaultChoice && kind !== 'held') return { choice: defaultChoice };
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

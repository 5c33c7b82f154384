/** The terminal as the engine's client: it shows the work, and puts its questions to the user. */
import { RalphError } from '../base/errors';
import type { RalphProject } from '../engine';
import { type AskedQuestion, detailLines, type RunClient } from '../engine/protocol';
import { askChoice, askLine, hasTerminal, interruption } from './ask';
import { withHints } from './hints';
import { printError } from './output';
import { RunDisplay } from './runDisplay';

export interface TerminalFlags {
  json?: boolean;
  yes?: boolean;
  /** What it shows of another process's run. By default, nothing. */
  follows?: 'questions' | 'all';
}

export async function inTerminal<T>(
  ralph: RalphProject,
  { json, yes, follows }: TerminalFlags,
  work: (client: RunClient) => Promise<T>,
): Promise<T> {
  const display = new RunDisplay(ralph, json, follows === 'all');
  const prompts = new Map<string, AbortController>();
  const put = (question: AskedQuestion): void => {
    if (question.pid !== process.pid && !(follows && hasTerminal())) return;
    const prompt = new AbortController();
    prompts.set(question.id, prompt);
    void display.aside(() => ask(ralph, question, prompt.signal));
  };
  if (follows === 'all') ralph.openQuestions.forEach(put);
  const watching = ralph.watch((event) => {
    if (event.type === 'questionClosed') prompts.get(event.id)?.abort();
    if (event.type === 'questionAsked') put(event);
  });
  // With --yes the user may have left, and these have flags and settings for an answer.
  const unasked = yes ? ['dirty-tree', 'checks-fail-already'] : [];
  try {
    return await work({
      signal: interruption(),
      acceptsDefaults: yes,
      canAsk: ({ problem }) => hasTerminal() && !unasked.includes(problem.code),
    });
  } finally {
    for (const prompt of prompts.values()) prompt.abort();
    watching.dispose();
    display.close();
  }
}

/** `closed` aborts when the question has been answered somewhere else. */
async function ask(
  ralph: RalphProject,
  { id, question, holdsRun }: AskedQuestion,
  closed: AbortSignal,
): Promise<void> {
  // A hold has shown its message already.
  printError(
    [...(holdsRun ? [] : [question.message]), ...detailLines(question).map((line) => `  ${line}`)].join('\n'),
  );
  const choice = await askChoice(question.choices, closed);
  const note = choice?.takesNote ? await askLine('Your note for the agent: ', closed) : undefined;
  if (closed.aborted) return;
  if (holdsRun && (!choice || (choice.takesNote && note === undefined)))
    return printError('The run waits. "ralph resume" asks again, and Ctrl+C stops it.');
  try {
    await ralph.answer(id, choice?.id, note);
  } catch (error) {
    if (!(error instanceof RalphError)) throw error;
    printError(withHints(error));
  }
}

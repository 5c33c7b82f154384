import type { RalphProject } from '../engine';
import type { RunClient, RunResult } from '../engine/protocol';
import { EXIT_CODES } from './exitCodes';
import { hintsFor, withHints } from './hints';
import { print, printError } from './output';
import { COMPLETE } from './runDisplay';
import { inTerminal, type TerminalFlags } from './terminalClient';
import { describeNextStep } from './nextStep';

/** Shows a run to its end, and returns its exit code. */
export async function showRun(
  ralph: RalphProject,
  flags: TerminalFlags,
  run: (client: RunClient) => Promise<RunResult>,
): Promise<number> {
  return finishRun(ralph, await inTerminal(ralph, flags, run), flags);
}

/** Prints what the run's own events have not said. */
export function finishRun(ralph: RalphProject, result: RunResult, { json }: TerminalFlags): number {
  const { hasStarted, outcome, message, problems, isAllDone } = result;
  if (!hasStarted && json)
    process.stdout.write(
      `${JSON.stringify({ type: 'runEnded', time: new Date().toISOString(), outcome, message, problems })}\n`,
    );
  if (!hasStarted) printError(withHints(result));
  if (json || !hasStarted) return EXIT_CODES[outcome];
  // A problem's own hint is the next step.
  const step = hintsFor(problems ?? []).length === 0 && ralph.nextStep(result);
  if (step) print(`Next: ${describeNextStep(step, ralph.project)}`);
  if (isAllDone) print(COMPLETE);
  return EXIT_CODES[outcome];
}

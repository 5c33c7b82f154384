import { resolve } from 'node:path';
import { canReconcile } from '../authoring/reconcile';
import type { RalphProject } from '../engine';
import type { RunClient, RunResult } from '../engine/protocol';
import { readPrdIfPossible } from '../workspace/prdFile';
import { EXIT_CODES } from './exitCodes';
import { withHints } from './hints';
import { print, printError, shownPath } from './output';
import { COMPLETE } from './runDisplay';
import { inTerminal, type TerminalFlags } from './terminalClient';

/** Shows a run to its end, and returns its exit code. */
export async function showRun(
  ralph: RalphProject,
  flags: TerminalFlags,
  run: (client: RunClient) => Promise<RunResult>,
): Promise<number> {
  return finishRun(ralph, await inTerminal(ralph, flags, run), flags);
}

/** Prints what the run's own events have not said. */
export function finishRun(
  { project, state }: RalphProject,
  result: RunResult,
  { json }: TerminalFlags,
): number {
  const { hasStarted, outcome, message, problems, isAllDone } = result;
  if (!hasStarted && json)
    process.stdout.write(
      `${JSON.stringify({ type: 'runEnded', time: new Date().toISOString(), outcome, message, problems })}\n`,
    );
  if (!hasStarted) printError(withHints(result));
  if (json || !hasStarted) return EXIT_CODES[outcome];
  const files =
    state.run?.start.prds.flatMap((name) => readPrdIfPossible(resolve(project.root, name)) ?? []) ?? [];
  for (const { path } of files.filter(canReconcile))
    print(`"ralph reconcile ${shownPath(path)}" updates its design document with what was built.`);
  if (isAllDone) print(COMPLETE);
  return EXIT_CODES[outcome];
}

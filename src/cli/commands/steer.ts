import { RalphError } from '../../base/errors';
import { openProject } from '../../engine';
import { runStatus } from '../../engine/present';
import { interruption } from '../ask';
import { EXIT_CODES } from '../exitCodes';
import { overridesOf, type RunFlags } from '../flags';
import { print, printError } from '../output';
import { showRun } from '../showRun';
import { inTerminal } from '../terminalClient';
import { startRun } from './run';

const STOP_SECONDS = 30;

export async function pause(): Promise<number> {
  await openProject('.').steer('pause');
  print('The run pauses once the current attempt has ended. "ralph resume" continues it.');
  return 0;
}

/** With no run at work, it starts the last one again. */
export async function resume(flags: RunFlags): Promise<number> {
  const ralph = openProject('.');
  if (!ralph.isLive) {
    for (const line of await ralph.recover(interruption())) printError(line);
    if (!flags.detach && !flags.at)
      return showRun(ralph, flags, (client) => ralph.resume(client, overridesOf(flags)));
    const request = await inTerminal(ralph, { ...flags, follows: 'questions' }, (client) =>
      ralph.requestToResume(client, overridesOf(flags)),
    );
    return startRun(ralph, request, flags);
  }
  if (Object.values<unknown>(overridesOf(flags)).some((value) => value !== undefined))
    throw new RalphError(
      'The settings of a run cannot change while it is running. Run "ralph stop" first, then resume with these flags.',
    );
  await ralph.steer('resume');
  print('The run continues.');
  return 0;
}

export async function stop(): Promise<number> {
  const ralph = openProject('.');
  if (!ralph.isLive) {
    print('No run is working in this checkout.');
    return 0;
  }
  await ralph.steer('stop');
  if (!(await ralph.waitForEnd(STOP_SECONDS)))
    throw new RalphError(
      `The run has not stopped in ${STOP_SECONDS} seconds. Kill its process: its agents end with it, and no work is lost.`,
    );
  print('Stopped. "ralph resume" continues from here.');
  return 0;
}

/** Follows the run until it ends, and exits as it does. Ctrl+C ends only the watching. */
export async function watch({ json }: { json?: boolean }): Promise<number> {
  const ralph = openProject('.');
  const status = runStatus(ralph, ralph.viewsOfRun());
  if (!status) throw new RalphError('Ralph has not run here yet.', { code: 'no-run' });
  const wasLive = ralph.isLive;
  if (!json)
    print([status.line, ralph.openQuestions.length === 0 && status.detail].filter(Boolean).join('\n'));
  else if (!wasLive && ralph.state.run?.end) print(JSON.stringify(ralph.state.run.end));

  const isCutShort = await inTerminal(ralph, { json, follows: 'all' }, async ({ signal }) => {
    // One run may be followed by another, for stories that were queued.
    while (!signal.aborted && (!(await ralph.waitForEnd(0.2)) || ralph.isLive));
    return signal.aborted;
  });
  if (isCutShort) printError('The run continues. "ralph stop" ends it.');
  const { end } = ralph.state.run ?? {};
  if (wasLive && !isCutShort && !end)
    printError('The run ended unexpectedly. "ralph resume" continues from its work.');
  return isCutShort ? EXIT_CODES.stopped : EXIT_CODES[end?.outcome ?? 'failed'];
}

import { RalphError } from '../../base/errors';
import { openProject } from '../../engine';
import { interruption } from '../ask';
import { overridesOf, type RunFlags } from '../flags';
import { print, printError } from '../output';
import { showRun } from '../showRun';

const STOP_SECONDS = 30;

export async function pause(): Promise<number> {
  await openProject('.').steer('pause');
  print('The run pauses once the current attempt has ended. "ralph resume" goes on.');
  return 0;
}

/** With no run at work, it starts the last one again. */
export async function resume(flags: RunFlags): Promise<number> {
  const ralph = openProject('.');
  if (!ralph.isLive) {
    for (const line of await ralph.recover(interruption())) printError(line);
    return showRun(ralph, flags, (client) => ralph.resume(client, overridesOf(flags)));
  }
  if (Object.values<unknown>(overridesOf(flags)).some((value) => value !== undefined))
    throw new RalphError(
      'A run that is at work keeps its settings. "ralph stop" it first, then resume with these flags.',
    );
  await ralph.steer('resume');
  print('The run goes on.');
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
  print('Stopped. "ralph resume" carries on from here.');
  return 0;
}

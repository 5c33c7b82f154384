import { RalphError } from '../../base/errors';
import { requestOfRun } from '../../engine/operations/steer';
import { Journal } from '../../engine/store/journal';
import { isLive, waitForEnd } from '../../engine/store/lock';
import { projectAt } from '../../workspace/project';
import { print } from '../output';

const STOP_SECONDS = 30;

export function pause(): number {
  requestOfRun(Journal.of(projectAt('.')), 'pause');
  print('The run pauses once the current attempt has ended. "ralph resume" goes on.');
  return 0;
}

export function resume(): number {
  requestOfRun(Journal.of(projectAt('.')), 'resume');
  print('The run goes on.');
  return 0;
}

export async function stop(): Promise<number> {
  const journal = Journal.of(projectAt('.'));
  if (!journal || !isLive(journal)) {
    print('No run is working in this checkout.');
    return 0;
  }
  requestOfRun(journal, 'stop');
  if (!(await waitForEnd(journal, STOP_SECONDS))) {
    throw new RalphError(
      `The run has not stopped in ${STOP_SECONDS} seconds. Kill its process: its agents end with it, and no work is lost.`,
    );
  }
  print('Stopped. "ralph run" carries on from here.');
  return 0;
}

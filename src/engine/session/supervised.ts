/** Notes which run or operation is at work, so that after a crash its processes can be found. */
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { withStoppableGit } from '../../git/git';
import { newRunId, Supervisor } from '../../process/supervisor';
import { readText, writeState } from '../../workspace/files';
import type { Journal } from '../store/journal';

function notePath({ dir }: Journal): string {
  return join(dir, 'session');
}

export function unfinishedSession(journal: Journal): string | undefined {
  return /^[\w-]+$/.exec(readText(notePath(journal)) ?? '')?.[0];
}

export function endSession(journal: Journal): void {
  rmSync(notePath(journal), { force: true });
}

/** Does `work` under a watchdog, with git commands that the signal can stop. The caller holds the lock. */
export async function supervised<T>(
  journal: Journal,
  signal: AbortSignal,
  work: (supervisor: Supervisor) => Promise<T>,
): Promise<T> {
  const supervisor = new Supervisor(newRunId(), moveRecordPath(journal));
  try {
    writeState(notePath(journal), supervisor.runId);
    return await withStoppableGit({ signal, env: supervisor.gitMark() }, () => work(supervisor));
  } finally {
    endSession(journal);
    supervisor.close();
  }
}

export function moveRecordPath({ dir }: Journal): string {
  return join(dir, 'fast-forward.json');
}

/** Starts a run in this window. */
import { RalphError } from '../../base/errors';
import type { RunRequest } from '../../engine/protocol/requests';
import { runLoop, type RunResult } from '../../engine/run/run';
import type { Ralph } from '../commands/command';
import type { Folder } from '../folder';
import { userOverrides } from '../settings';
import { announce } from './announce';
import { confirmAgent } from './confirmAgent';
import { editorHost } from './editorHost';
import { offerSaveAll } from './saveAll';

export type RunOptions = Omit<RunRequest, 'project' | 'overrides'> & Partial<Pick<RunRequest, 'overrides'>>;

export function assertIdle(folder: Folder): void {
  folder.sync();
  if (folder.isLive || folder.ownRun)
    throw new RalphError('A run is working in this folder already. Wait for it, or stop it first.');
}

/** Resolves when the run has ended. Undefined means that the person called it off before it began. */
export async function startRun(
  ralph: Ralph,
  folder: Folder,
  options: RunOptions,
): Promise<RunResult | undefined> {
  assertIdle(folder);
  const request = {
    ...options,
    project: folder.project,
    // The demo must never start a paid agent.
    overrides: { ...(folder.isDemo ? {} : userOverrides()), ...options.overrides },
  };
  folder.ownRun = new AbortController();
  const result = await confirmAndRun(ralph, folder, request, folder.ownRun.signal).finally(() => {
    folder.ownRun = undefined;
    folder.sync();
    folder.reread();
  });
  if (result) void announce(folder, request, result);
  return result;
}

async function confirmAndRun(
  ralph: Ralph,
  folder: Folder,
  request: RunRequest,
  signal: AbortSignal,
): Promise<RunResult | undefined> {
  if (!(await offerSaveAll(ralph, folder))) return undefined;
  if (!folder.isDemo && !(await confirmAgent(ralph, request))) return undefined;
  const host = editorHost(folder, signal);
  const result = await runLoop(request, host, (journal) =>
    journal.listen(() => queueMicrotask(() => folder.sync())),
  );
  const isCalledOff = host.wasCancelled && (!result.hasStarted || result.outcome === 'not-started');
  return isCalledOff ? undefined : result;
}

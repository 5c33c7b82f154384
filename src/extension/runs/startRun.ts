/** Hosts a run in this window. */
import * as vscode from 'vscode';
import { hasProblem, RalphError } from '../../base/errors';
import type { RunClient, RunRequest, RunResult } from '../../engine/protocol';
import type { Overrides } from '../../workspace/runOptions';
import type { Ralph } from '../commands/command';
import type { Folder } from '../folder';
import { userOverrides } from '../settings';
import { announce } from './announce';
import { confirmAgent } from './confirmAgent';
import { offerSaveAll } from './saveAll';

export type RunOptions = Omit<RunRequest, 'overrides'> & Partial<Pick<RunRequest, 'overrides'>>;

export function isBusy(folder: Folder): boolean {
  folder.sync();
  return folder.isLive || folder.ownRun !== undefined;
}

export function assertIdle(folder: Folder): void {
  if (isBusy(folder))
    throw new RalphError('A run is working in this folder already. Wait for it, or stop it first.');
}

export function editorClient(ralph: Ralph, folder: Folder, signal: AbortSignal): RunClient {
  return {
    signal,
    canAsk: () => true,
    confirm: async (preview) => folder.isDemo || confirmAgent(ralph, folder, preview),
  };
}

/** Gives `work` a client that Stop and a closing window reach. Undefined means that the user called it off. */
export async function hostRun<T>(
  ralph: Ralph,
  folder: Folder,
  work: (client: RunClient) => Promise<T>,
): Promise<T | undefined> {
  // With a run at work, the engine only hands the story to that one.
  if (isBusy(folder))
    return work(editorClient(ralph, folder, (folder.ownRun ?? new AbortController()).signal));
  const ownRun = (folder.ownRun = new AbortController());
  try {
    return (await offerSaveAll(ralph, folder))
      ? await work(editorClient(ralph, folder, ownRun.signal))
      : undefined;
  } finally {
    folder.ownRun = undefined;
    folder.sync();
    folder.reread();
  }
}

/** Resolves when the run has ended. Undefined means that the user called it off before it began. */
export async function startRun(
  ralph: Ralph,
  folder: Folder,
  options: RunOptions,
): Promise<RunResult | undefined> {
  if (options.story === undefined) assertIdle(folder);
  // The demo must never start a paid agent.
  const overrides = { ...(folder.isDemo ? {} : userOverrides()), ...options.overrides };
  return announced(
    folder,
    await hostRun(ralph, folder, (client) => folder.engine.start({ ...options, overrides }, client)),
  );
}

export async function startInBackground(ralph: Ralph, folder: Folder, options: RunOptions): Promise<void> {
  assertIdle(folder);
  const request = { ...options, overrides: userOverrides() };
  await hostRun(ralph, folder, async (client) => {
    const result = await folder.engine.startInBackground(request, client);
    if (result) announced(folder, result);
    else
      void vscode.window.showInformationMessage(
        'The run has started in the background, and continues if you close this window.',
      );
  });
}

/** Starts the last run again, with its own stories, limits and agent. */
export async function resumeRun(
  ralph: Ralph,
  folder: Folder,
  changes?: Overrides,
): Promise<RunResult | undefined> {
  assertIdle(folder);
  return announced(folder, await hostRun(ralph, folder, (client) => folder.engine.resume(client, changes)));
}

function announced(folder: Folder, result: RunResult | undefined): RunResult | undefined {
  if (!result || hasProblem(result, 'dismissed')) return undefined;
  void announce(folder, result);
  return result;
}

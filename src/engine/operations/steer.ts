/** Steers a run from any process, by appending to the journal. */
import { setTimeout as sleep } from 'node:timers/promises';
import { RalphError } from '../../base/errors';
import { isStartedBy } from '../../process/supervisor';
import type { Journal, ProjectContext } from '../store/journal';

/** A run holds the lock. It may still be in preflight, or between one run and the next. */
export function isRunAtWork(journal: Journal): boolean {
  return journal.lockOwner?.purpose === 'run';
}

/** An agent must not approve its own work, nor answer for the user. */
export function assertAskedByUser({ state }: Journal): void {
  if (isStartedBy(state.runIds))
    throw new RalphError('Only a person can decide this, and not an agent or a check.');
}

export function signalRun({ journal }: ProjectContext, action: 'pause' | 'resume' | 'stop'): void {
  if (!journal.isLive) throw new RalphError('No run is working in this checkout.', { code: 'no-run' });
  // Resume answers a question with its default choice.
  if (action === 'resume') assertAskedByUser(journal);
  journal.append({ type: 'requested', action });
}

/** Returns false if the run is still at work after this long. */
export async function waitForEnd({ journal }: ProjectContext, seconds: number): Promise<boolean> {
  const deadline = Date.now() + seconds * 1000;
  while (journal.lockOwner && Date.now() < deadline) await sleep(50);
  return !journal.lockOwner;
}

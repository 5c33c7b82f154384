/** Steers a run from any process, by appending to the journal. */
import { setTimeout as sleep } from 'node:timers/promises';
import { RalphError } from '../../base/errors';
import { assertAskedByUser } from '../run/askedByUser';
import type { Journal, ProjectContext } from '../store/journal';

/** A run holds the lock. It may still be in preflight, or between one run and the next. */
export function isRunAtWork(journal: Journal): boolean {
  return journal.lockOwner?.purpose === 'run';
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

/** Steers a run or a story from any process, by appending to the journal. */
import { setTimeout as sleep } from 'node:timers/promises';
import { RalphError } from '../workspace/errors';
import type { Project } from '../workspace/project';
import { Journal } from './journal/journal';
import { lockOwner } from './journal/lock';
import type { StoryView } from './view/stories';

export function journalOf(project: Project): Journal {
  const journal = Journal.of(project);
  if (!journal) throw new RalphError('This folder is not a git repository, so Ralph has not run here.');
  return journal;
}

/** The latest run has not ended, and its process is alive. */
export function isLive(journal: Journal | undefined): boolean {
  if (!journal) return false;
  journal.sync();
  if (!journal.state.run || journal.state.run.end) return false;
  if (lockOwner(journal.dir) !== undefined) return true;
  // It may have ended since the first look, and must not pass for one that broke off.
  journal.sync();
  return false;
}

export function requestOfRun(journal: Journal | undefined, action: 'pause' | 'resume' | 'stop'): void {
  if (!journal || !isLive(journal))
    throw new RalphError('No run is working in this checkout. "ralph run" starts one, or carries one on.');
  journal.append({ type: 'requested', action });
}

/** Returns false if the run is still at work after this long. */
export async function waitForEnd(journal: Journal, seconds: number): Promise<boolean> {
  const deadline = Date.now() + seconds * 1000;
  while (lockOwner(journal.dir) !== undefined && Date.now() < deadline) await sleep(50);
  return lockOwner(journal.dir) === undefined;
}

function assertOpen({ story, state }: StoryView): void {
  if (state === 'running') throw new RalphError(`${story.id} is being built right now. Stop the run first.`);
  if (state === 'done') throw new RalphError(`${story.id} is done. To have it built again, revert it first.`);
}

/** Makes a story pending again. The note goes into its next prompt. */
export function retryStory(journal: Journal, view: StoryView, note?: string): void {
  assertOpen(view);
  if (view.story.skipped)
    throw new RalphError(`The PRD itself marks ${view.story.id} as skipped. Change it there.`);
  journal.append({ type: 'storyReset', ...view.ref, note });
}

export function skipStory(journal: Journal, view: StoryView): void {
  assertOpen(view);
  journal.append({ type: 'storySkipped', ...view.ref });
}

function assertWaiting({ state }: Journal, view: StoryView): void {
  // An agent must not approve its own work.
  if (process.env.RALPH_RUN_ID && process.env.RALPH_RUN_ID === state.run?.start.run)
    throw new RalphError('Only a person can settle a review.');
  if (view.state !== 'needs-review')
    throw new RalphError(`${view.story.id} is ${view.state}, and waits for no review.`);
}

export function approveStory(journal: Journal, view: StoryView): void {
  assertWaiting(journal, view);
  journal.append({ type: 'storyApproved', ...view.ref });
}

/** A story that has not started has no work to send back, so it is skipped. */
export function rejectStory(journal: Journal, view: StoryView, note: string): void {
  assertWaiting(journal, view);
  const isUnstarted = view.record?.awaits === 'start';
  journal.append({ type: 'storyReset', ...view.ref, note });
  if (isUnstarted) journal.append({ type: 'storySkipped', ...view.ref });
}

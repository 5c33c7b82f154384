/** Steers a run or a story from any process, by appending to the journal. */
import { RalphError } from '../../base/errors';
import type { Project } from '../../workspace/project';
import type { StoryView } from '../present/stories';
import { Journal } from '../store/journal';
import { isLive } from '../store/lock';

export function journalOf(project: Project): Journal {
  const journal = Journal.of(project);
  if (!journal) throw new RalphError('This folder is not a git repository, so Ralph has not run here.');
  return journal;
}

export function requestOfRun(journal: Journal | undefined, action: 'pause' | 'resume' | 'stop'): void {
  if (!journal || !isLive(journal))
    throw new RalphError('No run is working in this checkout. "ralph run" starts one, or carries one on.');
  journal.append({ type: 'requested', action });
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

/** What the user decides about a story, and their answers to a run's questions. */
import { RalphError } from '../../base/errors';
import { readGit } from '../branches/readGit';
import { type StoryView, unapprovedText, workState } from '../present/stories';
import type { Approval, Decided } from '../protocol/outcome';
import type { RunClient } from '../protocol/requests';
import { awaitsLanding, mayOverrule } from '../protocol/storyRecord';
import { assertAskedByUser } from '../run/askedByUser';
import { runApproval } from '../run/run';
import { recoverIfCrashed } from '../run/start/recover';
import type { Journal, ProjectContext } from '../store/journal';
import { findStory, type StoryName } from './findStory';
import { thenQueued } from './start';
import { isRunAtWork } from './steer';

export async function approve(
  context: ProjectContext,
  name: StoryName,
  client: RunClient,
): Promise<Approval> {
  const { journal } = context;
  // An earlier approval may have been killed halfway.
  await recoverIfCrashed(context, client.signal);
  await readGit(context, [findStory(context, name).file]);
  const view = recordApproval(context, name);
  if (queueIfAtWork(journal, view)) return { is: 'queued' };
  if (!awaitsLanding(journal.state.recordOf(view.ref))) return { is: 'pending' };
  const result = await thenQueued(
    context,
    client,
    () => runApproval(context, client, view.ref, findStory(context, name).file.prd.options.tag),
    journal.state.queue.values(),
  );
  return { is: journal.state.recordOf(view.ref)?.state === 'done' ? 'landed' : 'not-landed', result };
}

function recordApproval(context: ProjectContext, name: StoryName): StoryView {
  const view = findWaiting(context, name);
  context.journal.append({ type: 'storyApproved', ...view.ref });
  return view;
}

/** A story that has not started has no work to send back, so it is skipped. */
export function reject(context: ProjectContext, name: StoryName, note: string): Decided {
  const view = findWaiting(context, name);
  const isUnstarted = view.record?.awaits === 'start';
  context.journal.append({ type: 'storyReset', ...view.ref, note });
  if (isUnstarted) {
    skip(context, name);
    return 'skipped';
  }
  return queueIfAtWork(context.journal, view) ? 'queued' : 'pending';
}

/** Makes a story pending again. The note goes into its next prompt. */
export function retry(context: ProjectContext, name: StoryName, note?: string): Decided {
  const view = findOpen(context, name);
  if (view.story.skipped)
    throw new RalphError(`The PRD itself marks ${view.story.id} as skipped. Change it there.`);
  context.journal.append({ type: 'storyReset', ...view.ref, note });
  return queueIfAtWork(context.journal, view) ? 'queued' : 'pending';
}

/** Returns what to tell the user. */
export function skip(context: ProjectContext, name: StoryName): string {
  const view = findOpen(context, name);
  const { ref, story, refinement, record } = view;
  const kept = record?.kept ? ` Its work is kept at ${record.kept.ref}.` : '';
  context.journal.append({ type: 'storySkipped', ...ref });
  if (refinement) return `The refinement of ${story.id} is dropped, and the story stays done.${kept}`;
  return `${story.id} is skipped. ${unapprovedText(view)}`.trim();
}

/** Without a choice, it dismisses the question. False if the question is no longer open. */
export function answer(context: ProjectContext, id: string, choice: string | undefined, note = ''): boolean {
  const { journal } = context;
  const question = journal.openQuestions.find((asked) => asked.id === id)?.question;
  if (!question) return false;
  if (choice !== undefined && !question.choices.some((each) => each.id === choice))
    throw new RangeError(`"${choice}" is not one of this question's choices.`);
  assertAskedByUser(journal);
  const { problem } = question;
  if (choice === undefined || (problem.code !== 'needs-review' && problem.code !== 'needs-go-ahead'))
    journal.append({ type: 'questionAnswered', id, choice });
  else if (choice === 'approve') queueIfAtWork(journal, recordApproval(context, problem));
  else if (choice === 'reject') reject(context, problem, note);
  else skip(context, problem);
  return true;
}

function queueIfAtWork(journal: Journal, { ref }: StoryView): boolean {
  if (!isRunAtWork(journal)) return false;
  journal.append({ type: 'storyQueued', ...ref });
  // The run may have ended just then, without seeing the story.
  return isRunAtWork(journal);
}

function findToDecide(context: ProjectContext, name: StoryName): StoryView {
  context.journal.assertInRepository();
  assertAskedByUser(context.journal);
  return findStory(context, name).view;
}

function findOpen(context: ProjectContext, name: StoryName): StoryView {
  const view = findToDecide(context, name);
  const [{ story }, state] = [view, workState(view)];
  if (state === 'running') throw new RalphError(`${story.id} is being built right now. Stop the run first.`);
  if (state === 'done')
    throw new RalphError(
      `${story.id} is done. Refine it to change something, or revert it to have it built again.`,
    );
  return view;
}

function findWaiting(context: ProjectContext, name: StoryName): StoryView {
  const view = findToDecide(context, name);
  if (view.isLost)
    throw new RalphError(
      `The commit of ${view.story.id} is no longer on the branch, so there is nothing to review. The next run builds the story again.`,
    );
  if (workState(view) !== 'needs-review' && !awaitsLanding(view.record) && !mayOverrule(view.record))
    throw new RalphError(`${view.story.id} is ${view.state}, so there is nothing to review.`);
  return view;
}

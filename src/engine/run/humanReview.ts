/** Stories that ask for the user: before the agent starts, or before the tick. */
import { oneLine } from '../../base/text';
import { changesIn } from '../../git/trees';
import { type Prd, storiesOfBatch, type Story } from '../../prd/model';
import { withLastBatch } from '../present/stories';
import type { Question } from '../protocol/questions';
import { awaitsLook, type StoryRecord } from '../protocol/storyRecord';
import { isManaged } from '../session/managedPaths';
import type { PrdRun, StoryRun } from './context';
import { isBatch } from './start/plan';

const APPROVE = { id: 'approve', label: 'Approve' };

/** Returns true if the story has to wait for the user's go-ahead, and records that. */
export function asksForGoAhead({ run, story, ref }: StoryRun): boolean {
  if (story.humanReview !== 'before' || story.done) return false;
  const record = run.journal.state.recordOf(ref);
  if (record?.state === 'approved' || (record?.attempts.length ?? 0) > 0) return false;
  run.journal.append({
    type: 'storyNeedsReview',
    ...ref,
    reason: 'The story asks for your go-ahead before an agent starts.',
    awaits: 'start',
  });
  return true;
}

/**
 * The question about the first of these stories that holds the run. Each answer is an operation of its own,
 * such as `approve`, so the run only waits for the story's state to change.
 */
export async function reviewQuestion(
  prdRun: PrdRun,
  prd: Prd,
  stories: readonly Story[],
): Promise<{ question: Question; isSettled: () => boolean } | undefined> {
  const { run, name } = prdRun;
  const { state } = run.journal;
  // Among several PRDs, one story must not hold up the rest.
  if (isBatch(run.request)) return undefined;
  const isWaiting = (record: StoryRecord | undefined): boolean =>
    record?.state === 'needs-review' && record.awaits !== 'work' && !awaitsLook(record);
  const story = stories.find((each) => isWaiting(state.recordOf(state.refOf(name, prd, each))));
  const record = story && state.recordOf(state.refOf(name, prd, story));
  if (!record) return undefined;

  const isBefore = record.awaits === 'start';
  const whole = withLastBatch(state, name, prd, story);
  const ids = storiesOfBatch(whole)
    .map(({ id }) => id)
    .join(', ');
  const criteria = whole.criteria.map(({ text }) => oneLine(text));
  const changed = await committedPaths(prdRun, record);
  const code = isBefore ? 'needs-go-ahead' : 'needs-review';
  const question: Question = {
    problem: { code, prd: name, story: story.id, criteria, hasChanges: changed.length > 0 },
    message: `${ids} ${oneLine(whole.title)} ${isBefore ? 'waits for your go-ahead' : 'is built and waits for your review'}.`,
    details: [...criteria.map((text) => `Verify: ${text}`), ...changed.map((path) => `Changed: ${path}`)],
    choices: [
      APPROVE,
      isBefore
        ? { id: 'skip', label: 'Skip' }
        : { id: 'reject', label: 'Refine with a Note', takesNote: true },
    ],
  };
  return { question, isSettled: () => !isWaiting(record) };
}

async function committedPaths({ run, paths }: PrdRun, { landed }: StoryRecord): Promise<string[]> {
  const changes = (await Promise.all(landed.map(({ work }) => changesIn(run.checkout.root, work)))).flat();
  return [...new Set(changes.map(({ path }) => path))].filter((path) => !isManaged(paths, path));
}

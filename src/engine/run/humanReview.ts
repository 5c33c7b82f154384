/** Stories that ask for a person: before the agent starts, or before the tick. */
import { oneLine } from '../../base/text';
import { changesIn } from '../../git/history';
import type { Story } from '../../prd/model';
import { isManaged } from '../checkout/managedPaths';
import { storyRef } from '../protocol/state';
import type { StoryRecord } from '../protocol/storyRecord';
import type { PrdRun } from './context';
import { isBatch } from './start/plan';

/** Returns true if the story has to wait for a person's go-ahead, and records that. */
export function asksBeforeStart({ run, name }: PrdRun, story: Story): boolean {
  if (story.humanReview !== 'before') return false;
  const ref = storyRef(name, story);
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

/** Holds the run for the first of these stories that waits for a person. Returns false if none does. */
export async function holdForReview(prdRun: PrdRun, stories: readonly Story[]): Promise<boolean> {
  const { run, name } = prdRun;
  // Among several PRDs, one person's absence must not hold up the rest.
  if (run.request.settlesOnly === true || isBatch(run.request)) return false;
  const isWaiting = ({ ref, state, awaits }: StoryRecord): boolean =>
    ref.prd === name && state === 'needs-review' && awaits !== 'work';
  const waiting = new Map(
    [...run.journal.state.stories.values()].filter(isWaiting).map((record) => [record.ref.key, record]),
  );
  const story = waiting.size > 0 ? stories.find((each) => waiting.has(storyRef(name, each).key)) : undefined;
  const record = story && waiting.get(storyRef(name, story).key);
  if (!record) return false;

  const { ref } = record;
  const isBefore = record.awaits === 'start';
  const criteria = story.criteria.map(({ text }) => oneLine(text));
  const changed = await changedFiles(prdRun, record);
  const answer = await run.control.hold(
    {
      kind: 'review',
      review: { story: ref, criteria, hasChanges: changed.length > 0 },
      message: `${story.id} ${oneLine(story.title)} ${isBefore ? 'waits for your go-ahead' : 'is built and waits for your review'}.`,
      details: [...criteria.map((text) => `Verify: ${text}`), ...changed.map((path) => `Changed: ${path}`)],
      choices: isBefore ? ['Approve', 'Skip'] : ['Approve', 'Reject with a Note'],
      hint: isBefore
        ? `"ralph approve ${story.id}" lets the next run build it, and "ralph skip ${story.id}" leaves it out.`
        : `"ralph diff ${story.id}" shows its changes. Then: "ralph approve ${story.id}", or "ralph reject ${story.id} --note …".`,
    },
    () => !isWaiting(record),
  );
  if (answer?.choice === 'Approve') run.journal.append({ type: 'storyApproved', ...ref });
  else if (answer?.choice === 'Skip') run.journal.append({ type: 'storySkipped', ...ref });
  else if (answer) run.journal.append({ type: 'storyReset', ...ref, note: answer.note });
  return true;
}

async function changedFiles({ run, paths }: PrdRun, { landed }: StoryRecord): Promise<string[]> {
  const changes = (await Promise.all(landed.map(({ work }) => changesIn(run.checkout.root, work)))).flat();
  return [...new Set(changes.map(({ path }) => path))].filter((path) => !isManaged(paths, path));
}

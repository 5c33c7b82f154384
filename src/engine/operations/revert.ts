/** Takes a story's code back with a new commit. History stays as it is. */
import { RalphError } from '../../base/errors';
import { listed } from '../../base/text';
import { today } from '../../base/time';
import { applyRanges } from '../../git/apply';
import { assertNoOperation } from '../../git/checkout';
import { changesIn, fileAt, type Range } from '../../git/history';
import { ignoredAmong } from '../../git/status';
import { findAgain } from '../../prd/ids';
import type { Criterion, Prd, Story } from '../../prd/model';
import { storiesOfBatch } from '../../prd/model';
import { statusOf } from '../../prd/vocabulary';
import { withoutTicks } from '../../prd/write';
import { withEntry } from '../../workspace/progress';
import { Candidate } from '../checkout/candidate';
import { commitCandidate } from '../checkout/commit';
import { undoTemporary } from '../checkout/keep';
import { finishCommit } from '../checkout/landedCommit';
import { prdOf, recordPaths } from '../checkout/managedPaths';
import { reconcileAfterAgent } from '../checkout/reconcile';
import type { RepoSession } from '../checkout/session';
import { StoryCheckout } from '../checkout/storyCheckout';
import { type Records, rewritten, withRecords } from '../checkout/writeRecords';
import { withLastBatch } from '../present/stories';
import { waitingBranch } from '../run/start/plan';
import type { ProjectContext } from '../store/journal';
import { inStep } from '../store/step';
import { findStory, type ProjectStory, type StoryName } from './findStory';
import { landedWork, pathsOf, recordsOf } from './storyChanges';
import { withSession } from './withSession';

/** Returns what to tell the user. Throws a `RalphError` with nothing changed. */
export function revertStory(context: ProjectContext, name: StoryName, signal: AbortSignal): Promise<string> {
  return withSession(context, signal, (session) => revert(session, findStory(session, name)));
}

async function revert(session: RepoSession, target: ProjectStory): Promise<string> {
  const { ref } = target.view;
  const story = revertedStory(session, target);
  const work = await revertible(session, target);
  // The revert empties the record.
  const isCommitted = wasCommitted(target);
  const paths = await pathsOf(target);
  const setup = {
    run: session.id,
    ref,
    checkout: session.checkout,
    isWorktree: false,
    isTemporary: true,
    paths,
  };
  const checkout = await StoryCheckout.open(session.journal, 'revert', {
    ...setup,
    ignored: await ignoredAmong(session.checkout.root, recordPaths(paths)),
  });
  checkout.enter({ name: 'idle' });
  try {
    await applyReversed(checkout, target, work);
    session.journal.append({
      type: 'storyReverted',
      ...ref,
      commit: await commitRevert(session, checkout, target, work),
    });
  } catch (error) {
    if (!(await finishCommit(checkout))) await undoTemporary(checkout, await reconcileAfterAgent(checkout));
    checkout.discard();
    throw error;
  }
  checkout.discard();
  return revertNews(target.file.prd, story, isCommitted);
}

function revertNews(prd: Prd, story: Story, isCommitted: boolean): string {
  const reverted = storiesOfBatch(story);
  const builtOn = prd.stories.filter(
    (other) =>
      other.done &&
      !reverted.includes(other) &&
      other.dependsOn.some((each) => each.story && reverted.includes(each.story)),
  );
  return [
    `${listed(reverted.map(({ id }) => id))} ${story.batch ? 'were built together, and are' : 'is'} reverted and pending again.`,
    !isCommitted &&
      'The revert is in your files and not committed, because some of the work was built without commits.',
    builtOn.length > 0 &&
      `${builtOn.map(({ id }) => id).join(', ')} built on it, so check whether that still works.`,
  ]
    .filter(Boolean)
    .join(' ');
}

function revertedStory({ journal }: RepoSession, { file, view }: ProjectStory): Story {
  return withLastBatch(journal.state, view.ref.prd, file.prd, view.story);
}

/** A story that was built without commits is reverted without one. */
function wasCommitted({ view }: ProjectStory): boolean {
  return view.record?.landed.every(({ commit }) => commit) ?? true;
}

async function applyReversed(
  checkout: StoryCheckout,
  target: ProjectStory,
  work: readonly Range[],
): Promise<void> {
  const { root, snapshot, paths } = checkout;
  const records = recordsOf(paths, target.view);
  const touched = new Set(
    (await Promise.all(work.map((range) => changesIn(root, range)))).flat().map(({ path }) => path),
  );
  const edited = snapshot.uncommitted.filter(
    (path) => wasCommitted(target) && touched.has(path) && !records.includes(path),
  );
  if (edited.length > 0)
    throw new RalphError(
      `You have uncommitted changes to ${listed(edited)}, which the revert would touch. Commit or stash them first.`,
    );
  const conflicts = await applyRanges(
    root,
    snapshot,
    work.toReversed().map(({ from, to }) => ({ from: to, to: from })),
    records,
  );
  if (conflicts.length > 0)
    throw new RalphError(
      `${target.view.story.id} cannot be reverted: later changes to ${listed(conflicts)} conflict with it. Nothing was changed. Revert the later stories first, or undo it by hand.`,
    );
}

/** Returns the commit, if there is one. */
async function commitRevert(
  session: RepoSession,
  checkout: StoryCheckout,
  target: ProjectStory,
  work: readonly Range[],
): Promise<string | undefined> {
  const { ref } = target.view;
  const story = revertedStory(session, target);
  const event = { type: 'storyReverted', ...ref } as const;
  const before = prdOf(
    checkout.paths,
    await fileAt(checkout.root, work[0]?.from ?? 'HEAD', checkout.paths.prd),
  );
  const records = (): Records => revertRecords(checkout, story, before);
  if (!wasCommitted(target))
    return withRecords(checkout, event, records(), () => Promise.resolve(true)).then(() => undefined);
  const subject = { type: 'revert', title: story.title, trailer: 'Ralph-Revert' };
  return inStep(session, ref.prd, `Reverting ${story.id}`, async (log) => {
    for (let hookMayRewrite = true; ; hookMayRewrite = false) {
      const result = await commitCandidate(
        session,
        checkout,
        { candidate: await Candidate.build(checkout), story, subject, event, records, hookMayRewrite },
        log,
      );
      if (result.is === 'committed') return result.commit;
      if (result.is === 'failed')
        throw new RalphError(
          `${result.failure.reason} Nothing was changed.\n${result.failure.detail ?? ''}`.trim(),
        );
    }
  });
}

async function revertible({ checkout, journal }: RepoSession, target: ProjectStory): Promise<Range[]> {
  const { story, state, record, doneOn } = target.view;
  assertNoOperation(checkout);
  if (doneOn)
    throw new RalphError(`${story.id} is on the branch ${doneOn}. Merge that, or switch to it, first.`);
  if (state !== 'done' && !record?.landed.length)
    throw new RalphError(`${story.id} is ${state}, so there is nothing to revert.`);
  // The next run continues on that branch, where the story would still be done.
  const waiting = await waitingBranch(checkout.root, journal, target.view.ref.prd);
  if (waiting)
    throw new RalphError(
      `${story.id} is also on the branch ${waiting}, which waits for a merge. Merge that, or switch to it, first.`,
    );
  const work = await landedWork(target);
  if (work.length === 0)
    throw new RalphError(
      `Ralph finds no commit of its own for ${story.id} of ${target.view.ref.prd} on this branch. If you have renamed the PRD, give it its old name back. To have the story built, untick it.`,
    );
  return work;
}

function revertRecords({ paths, managed }: StoryCheckout, story: Story, before: Prd): Records {
  const prd = prdOf(paths, managed.current(paths.prd));
  const current = storiesOfBatch(story)
    .flatMap((each) => findAgain(each, prd) ?? [])
    .map((each) => withoutEarlierTicks(each, findAgain(each, before)));
  const entry = {
    heading: `${today()} - ${story.id} reverted: ${story.title}`,
    body: 'A person reverted its code. The story is pending again.',
  };
  return new Map([
    [paths.prd, rewritten(managed.current(paths.prd), () => withoutTicks(prd, current))],
    [paths.progress, rewritten(managed.current(paths.progress), (text) => withEntry(text, prd.title, entry))],
  ]);
}

/** A subtask that was done before Ralph began keeps its work, and so its tick. */
function withoutEarlierTicks(story: Story, before: Story | undefined): Story {
  const isDone = ({ box, status }: Criterion): boolean =>
    box?.state === 'done' || statusOf(String(status?.value)) === 'done';
  const earlier = new Set(before?.criteria.filter(isDone).map(({ text }) => text));
  const left = story.criteria.filter(({ text }) => !earlier.has(text));
  return left.length > 0 || story.source.kind !== 'heading' ? { ...story, criteria: left } : story;
}

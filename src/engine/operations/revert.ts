/** Takes a story's code back with a new commit. History stays as it is. */
import { resolve } from 'node:path';
import { RalphError } from '../../base/errors';
import { today } from '../../base/time';
import { applyRanges } from '../../git/apply';
import { assertNoOperation } from '../../git/checkout';
import { changesIn, type Range } from '../../git/history';
import { restore } from '../../git/snapshot';
import { findAgain } from '../../prd/ids';
import { withoutTicks } from '../../prd/write';
import { readText, writeText } from '../../workspace/files';
import { readPrd } from '../../workspace/prdFile';
import { withEntry } from '../../workspace/progress';
import { commitChanges } from '../checkout/commit';
import { recordChanges, undoRecords } from '../checkout/records';
import type { RepoSession } from '../checkout/session';
import { StoryCheckout } from '../checkout/storyCheckout';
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
  const { view } = target;
  const { story, ref } = view;
  const work = await revertible(session, target);
  const paths = await pathsOf(target);
  const records = recordsOf(paths, view);
  const checkout = await StoryCheckout.open(session.journal, 'revert', {
    run: session.id,
    ref,
    checkout: session.checkout,
    isWorktree: false,
    paths,
  });
  const { root, snapshot } = checkout;
  const commits = view.record?.landed.every(({ commit }) => commit) ?? true;

  const touched = (await Promise.all(work.map((range) => changesIn(root, range))))
    .flat()
    .map(({ path }) => path);
  const edited = snapshot.uncommitted.filter(
    (path) => commits && touched.includes(path) && !records.includes(path),
  );
  if (edited.length > 0)
    throw new RalphError(
      `You have uncommitted changes to ${edited.join(', ')}, which the revert would touch. Commit or stash them first.`,
    );
  const conflicts = await applyRanges(
    root,
    snapshot,
    work.toReversed().map(({ from, to }) => ({ from: to, to: from })),
    records,
  );
  if (conflicts.length > 0) {
    throw new RalphError(
      `${story.id} cannot be reverted: later changes to ${conflicts.join(', ')} conflict with it. Nothing was changed. Revert the later stories first, or undo it by hand.`,
    );
  }

  checkout.managed.refresh();
  const changes = await checkout.work();
  try {
    writeRevert(checkout, target);
    const subject = { type: 'revert', title: story.title, trailer: 'Ralph-Revert' };
    const result = commits
      ? await inStep(session, ref.prd, `Reverting ${story.id}`, (log) =>
          commitChanges(session, story, checkout, [...changes, ...recordChanges(checkout)], log, subject),
        )
      : { commit: undefined };
    if ('failure' in result)
      throw new RalphError(
        `${result.failure.reason} Nothing was changed.\n${result.failure.detail ?? ''}`.trim(),
      );
    session.journal.append({ type: 'storyReverted', ...ref, commit: result.commit });
  } catch (error) {
    undoRecords(checkout);
    await restore(root, snapshot, changes);
    throw error;
  }
  const builtOn = target.file.prd.stories.filter(
    ({ done, dependsOn }) => done && dependsOn.some((each) => each.story === story),
  );
  return `${story.id} is reverted and pending again.${builtOn.length > 0 ? ` ${builtOn.map(({ id }) => id).join(', ')} built on it, and may need a look.` : ''}`;
}

async function revertible({ checkout }: RepoSession, target: ProjectStory): Promise<Range[]> {
  const { story, state, record, doneOn } = target.view;
  assertNoOperation(checkout);
  if (doneOn)
    throw new RalphError(`${story.id} is on the branch ${doneOn}. Merge that, or switch to it, first.`);
  if (state !== 'done' && !record?.landed.length)
    throw new RalphError(`${story.id} is ${state}, so there is nothing to revert.`);
  const work = await landedWork(target);
  if (work.length === 0)
    throw new RalphError(
      `No commit of Ralph's on this branch built ${story.id}. To have it built, untick it in the PRD.`,
    );
  return work;
}

function writeRevert({ root, paths }: StoryCheckout, { file, view: { story } }: ProjectStory): void {
  const prd = readPrd(file.path);
  const current = findAgain(story, prd);
  if (current) writeText(file.path, withoutTicks(prd, [current]));
  const progress = resolve(root, paths.progress);
  const heading = `${today()} - ${story.id} reverted: ${story.title}`;
  writeText(
    progress,
    withEntry(readText(progress), prd.title, {
      heading,
      body: 'A person took its code back. The story is pending again.',
    }),
  );
}

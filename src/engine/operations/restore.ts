import { RalphError } from '../../base/errors';
import { count } from '../../base/text';
import { treeWith } from '../../git/snapshot';
import { applyKept } from '../checkout/keep';
import type { RepoSession } from '../checkout/session';
import { StoryCheckout } from '../checkout/storyCheckout';
import { readWork } from '../checkout/work';
import { workState } from '../present/stories';
import { findLeftover } from '../run/start/leftover';
import type { ProjectContext } from '../store/journal';
import { IN_PLACE_SLOT } from '../store/slots';
import { findStory, type ProjectStory, type StoryName } from './findStory';
import { pathsOf } from './storyChanges';
import { withSession } from './withSession';

/** Puts a kept attempt into the user's files, uncommitted, as if a run had stopped there. */
export function restoreStory(context: ProjectContext, name: StoryName, signal: AbortSignal): Promise<string> {
  return withSession(context, signal, (session) => restoreAttempt(session, findStory(session, name)));
}

async function restoreAttempt({ id, journal, checkout }: RepoSession, target: ProjectStory): Promise<string> {
  const { story, ref, record } = target.view;
  if (!record?.kept || workState(target.view) === 'done')
    throw new RalphError(`${story.id} has no kept attempt.`);
  const leftover = await findLeftover(journal);
  if (leftover)
    throw new RalphError(
      `Unfinished work on ${leftover.checkout.record.ref.story} is in your files. Run Ralph to finish it, or commit or stash it.`,
    );

  const paths = await pathsOf(target);
  const storyCheckout = await StoryCheckout.open(journal, IN_PLACE_SLOT, {
    run: id,
    ref,
    checkout,
    isWorktree: false,
    paths,
  });
  storyCheckout.record.isTemporary = true;
  storyCheckout.save();
  const conflicts = await applyKept(storyCheckout, record.kept);
  if (conflicts.length > 0) {
    storyCheckout.discard();
    throw new RalphError(
      `The attempt no longer applies to ${conflicts.join(', ')}, so nothing was changed. It is still at ${record.kept.ref}.`,
    );
  }
  const { changes } = await readWork(storyCheckout);
  storyCheckout.record.isTemporary = false;
  storyCheckout.enter({
    name: 'suspended',
    tree: await treeWith(checkout.root, storyCheckout.snapshot, changes),
  });
  journal.append({ type: 'storyReset', ...ref });
  return `Restored ${count(changes.length, 'file')} of ${story.id}, uncommitted. The next run continues from there.`;
}

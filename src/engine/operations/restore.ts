import { join } from 'node:path';
import { RalphError } from '../../base/errors';
import { count, listed } from '../../base/text';
import { headOf } from '../../git/history';
import { statOf } from '../../git/workingFiles';
import { writeBytes } from '../../workspace/files';
import { cherryPick } from '../landing/candidate';
import { leftOutOf } from '../landing/keep';
import { UncommittedFiles } from '../landing/uncommittedFiles';
import { workState } from '../present/stories';
import { noteLeftover } from '../run/start/leftover';
import type { ProjectContext } from '../store/journal';
import { findStory, type ProjectStory, type StoryName } from './findStory';
import { pathsOf } from './storyChanges';
import { type OperationSession, withSession } from './withSession';
import { assertNoOperation } from '../../git/operations';

/** Puts a kept attempt into the user's files, uncommitted. The next run takes it from there, with their changes to it. */
export function restoreStory(context: ProjectContext, name: StoryName, signal: AbortSignal): Promise<string> {
  return withSession(context, signal, (session) => restoreAttempt(session, findStory(session, name)));
}

async function restoreAttempt(session: OperationSession, found: ProjectStory): Promise<string> {
  const {
    project: { root },
    journal,
  } = session;
  const { story, ref, record } = found.view;
  const kept = record?.kept;
  if (!kept || workState(found.view) === 'done') throw new RalphError(`${story.id} has no kept attempt.`);
  await assertNoOperation(session.checkout);

  const paths = await pathsOf(found);
  const files = new UncommittedFiles(session, paths, undefined);
  const base = await files.tip();
  const { candidate, conflicts } = await session.worktrees.withSlot((slot) =>
    cherryPick(session, slot, paths, kept, base),
  );
  if (conflicts.length > 0)
    throw new RalphError(
      `The attempt no longer applies to ${listed(conflicts)}, so nothing was changed. It is still at ${kept.ref}.`,
    );
  if (candidate.changes.length === 0) return `Your files have the work on ${story.id} already.`;

  noteLeftover(journal, {
    ref,
    head: await headOf(root),
    base,
    paths: candidate.changes.map(({ path }) => path),
  });
  if (!(await files.land({ from: base, to: candidate.commit, message: '', files: [] })))
    throw new RalphError('Your files changed meanwhile, so nothing was restored. Try again.');
  for (const [path, bytes] of leftOutOf(journal, kept))
    if (!statOf(root, path)) writeBytes(join(root, path), bytes);
  journal.append({ type: 'storyReset', ...ref });
  return `Restored ${count(candidate.changes.length, 'file')} of ${story.id}, uncommitted. The next run continues from there.`;
}

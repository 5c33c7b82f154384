/** "Do it again, with this note": a follow-up to a story that is done, and another try at any other. */
import { RalphError } from '../../../base/errors';
import { storyFinder } from '../../../prd/ids';
import type { Prd } from '../../../prd/model';
import { relativePath } from '../../../workspace/files';
import type { PrdFile } from '../../../workspace/prdFile';
import { countDone, type StoryView, storyViews } from '../../present/stories';
import type { RunRequest } from '../../protocol/requests';
import { type Journal, notice, type ProjectContext } from '../../store/journal';
import { assertAskedByUser } from '../askedByUser';

/** Throws unless the story that the request names can be refined now. */
export function storyToRefine(
  { project, journal }: ProjectContext,
  { story: wanted = '', refinement = '' }: RunRequest,
  { path, prd }: PrdFile,
): StoryView {
  const story = storyFinder(prd.stories)(wanted);
  const view = storyViews(relativePath(project.root, path), prd, journal).find(
    (each) => each.story === story,
  );
  if (!view) throw new RalphError(`There is no story ${wanted}.`, { code: 'story-missing' });
  const { id } = view.story;
  if (refinement.trim() === '')
    throw new RalphError(`The note is empty. Say what should change about ${id}.`);
  if (view.story.skipped) throw new RalphError(`The PRD itself marks ${id} as skipped. Change it there.`);
  return view;
}

/** The same for the PRD as a whole. */
export function assertRefinable(
  { project, journal }: ProjectContext,
  { refinement = '' }: RunRequest,
  { path, prd }: PrdFile,
): void {
  const name = relativePath(project.root, path);
  if (refinement.trim() === '')
    throw new RalphError(`The note is empty. Say what should change about ${name}.`);
  if (countDone(storyViews(name, prd, journal)) === 0)
    throw new RalphError(
      `No story of ${name} is done yet, so there is nothing to refine. Add the note to the PRD.`,
    );
}

export function requestRefinement(
  journal: Journal,
  { ref, state, refinement, record }: StoryView,
  note: string,
  source: { about?: string; feedback?: string } = { about: record?.landed.at(-1)?.commit },
): void {
  assertAskedByUser(journal);
  const isRunning = state === 'running' || refinement === 'running';
  if (!isRunning && (state !== 'done' || refinement === 'needs-review'))
    return journal.append({ type: 'storyReset', ...ref, note });
  if (refinement === 'failed')
    notice(
      { journal },
      `This note replaces the refinement of ${ref.story} that failed.${record?.kept ? ` That work is kept at ${record.kept.ref}.` : ''}`,
    );
  journal.append({ type: 'refinementRequested', ...ref, note, ...source });
}

/** A story that the user has unticked is built anew, so there is nothing left to refine. */
export function dropRefinementsOfUnticked(journal: Journal, name: string, prd: Prd): void {
  for (const story of prd.stories.filter(({ done }) => !done)) {
    const ref = journal.state.refOf(name, prd, story);
    if (journal.state.recordOf(ref)?.refinement !== undefined)
      journal.append({ type: 'storySkipped', ...ref });
  }
}

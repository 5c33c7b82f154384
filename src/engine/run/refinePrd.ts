import type { Prd } from '../../prd/model';
import type { EventOf } from '../protocol/events';
import type { RunEnding } from '../protocol/outcome';
import { runBaseline } from './baseline';
import type { PrdRun, StoryRun } from './context';
import { extraStory } from './extraStory';
import { announcePrd } from './openPrd';
import { buildStory } from './story/story';
import { takePushedCommits } from './sync/takeCommits';

/** A follow-up that belongs to the whole PRD. It gets an ID of its own, and passes the same gates as a story. */
type Request = Pick<EventOf<'refinementRequested'>, 'note' | 'about' | 'feedback'>;

/** One that a stop has cut short keeps its ID, and goes on from its work. */
export function requestPrdRefinement(prdRun: PrdRun, prd: Prd, request: Request): StoryRun {
  const { journal } = prdRun.run;
  const earlier = journal.state.prds.get(prdRun.name)?.refinements ?? [];
  const open = earlier.find((ref) => {
    const record = journal.state.recordOf(ref);
    return record?.state === 'pending' && record.refinement === request.note;
  });
  const storyRun = extraStory(prdRun, prd, {
    id: open?.story ?? `R-${earlier.length + 1}`,
    title: prd.title ?? prdRun.name,
    description: 'This follow-up is about the work on the PRD as a whole.',
    checks: prd.stories.flatMap((story) => (story.done ? story.checks : [])),
    done: true,
  });
  if (!open) journal.append({ type: 'refinementRequested', ...storyRun.ref, ...request, isOfPrd: true });
  return storyRun;
}

export async function refinePrd(prdRun: PrdRun, note: string): Promise<RunEnding> {
  const { run, name, target } = prdRun;
  const prd = await announcePrd(prdRun);
  await takePushedCommits(prdRun);
  await runBaseline(prdRun);
  const storyRun = requestPrdRefinement(prdRun, prd, { note, about: await target.tip() });
  run.budget.allowStories(1);
  await buildStory(storyRun);
  const { state, kept } = run.journal.state.recordOf(storyRun.ref) ?? {};
  if (state === 'done') return { outcome: 'complete', message: `Refined ${name}.` };
  const hint = kept ? ` To take its work as it is: git cherry-pick --no-commit ${kept.ref}` : '';
  return {
    outcome: state === 'failed' ? 'failed' : 'unfinished',
    message: `The refinement of ${name} was not committed.${hint}`,
  };
}

/** The user may edit a story while it is being built. A criterion that no agent has seen must not be ticked. */
import { oneLine, shorten } from '../../../base/text';
import { findAgain, isSameStory } from '../../../prd/ids';
import { bareWord } from '../../../prd/vocabulary';
import type { Gate } from '../../verify/gates';
import type { StoryRun } from '../context';

/** With the story as the PRD has it now. */
export async function withCurrentStory(storyRun: StoryRun): Promise<StoryRun> {
  const { story: built, prdFiles, target, isReviewFix } = storyRun;
  if (built.done || built.batch || isReviewFix) return storyRun;
  const prd = await prdFiles.readPrd(target);
  const story = findAgain(built, prd);
  return story && !story.done && isSameStory(built, story) ? { ...storyRun, prd, story } : storyRun;
}

export function criteriaAreTheSame(storyRun: StoryRun): Gate {
  return async () => {
    const known = new Set(storyRun.story.criteria.map(({ text }) => bareWord(text)));
    const { story } = await withCurrentStory(storyRun);
    const added = story.criteria.find(({ text }) => !known.has(bareWord(text)));
    if (!added) return {};
    const reason = `The story has got a new criterion meanwhile: "${shorten(oneLine(added.text), 200)}"`;
    return { objection: { is: 'failed', failure: { reason, problems: [{ code: 'story-changed' }] } } };
  };
}

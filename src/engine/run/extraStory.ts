import { blankStory, type Prd, type Story } from '../../prd/model';
import { newStoryKey } from '../protocol/storyKey';
import type { PrdRun, Run, StoryRun } from './context';

/** Work that is built, checked and committed like a story, but stands in no PRD. */
export function extraStory<Kind extends Run>(
  prdRun: PrdRun<Kind>,
  prd: Prd,
  fields: Pick<Story, 'id' | 'title'> & Partial<Story>,
): StoryRun<Kind> {
  const span = { start: 0, end: 0 };
  const blank = blankStory(span, span, {
    kind: 'task',
    box: { value: '', span, state: 'open' },
    textStart: 0,
  });
  const story: Story = { ...blank, idSpan: span, type: 'fix', ...fields };
  return { ...prdRun, prd, story, ref: { prd: prdRun.name, story: story.id, key: newStoryKey(story) } };
}

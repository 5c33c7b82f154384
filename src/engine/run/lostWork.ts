import { resolve } from 'node:path';
import { listed } from '../../base/text';
import { findAgain } from '../../prd/ids';
import type { Story } from '../../prd/model';
import { withoutTicks } from '../../prd/write';
import { findPlaces } from '../branches/places';
import { refOf } from '../landing/advanceBranch';
import { TargetBranch } from '../landing/targetBranch';
import { RunEnd } from '../protocol/outcome';
import { decisiveWork } from '../protocol/storyRecord';
import { notice } from '../store/journal';
import type { PrdRun, Run } from './context';

/** Before a run builds on a story, it makes sure that the story's work is still there. Returns whether some was not. */
export async function forgetLostWork(
  { run, name, prdFiles, target }: PrdRun<Run>,
  isStart = false,
): Promise<boolean> {
  const { project, journal } = run;
  if (!(target instanceof TargetBranch)) return false;
  const prd = await prdFiles.readPrd(target);
  const places = await findPlaces(run, { path: resolve(project.root, name), prd }, refOf(target.branch));
  const lost: Story[] = [];
  for (const story of prd.stories) {
    const ref = journal.state.refOf(name, prd, story);
    const record = journal.state.recordOf(ref);
    const place = places.get(decisiveWork(record)?.commit ?? '');
    if (!place || place.is === 'here' || (!story.done && record?.awaits !== 'commit')) continue;
    if (place.is === 'elsewhere' && isStart)
      throw new RunEnd(
        'not-started',
        `The work on ${story.id} is on ${place.branch}, and not on ${target.branch ?? 'this commit'}. Switch to that branch, or merge it. To have the story built again, ${story.done ? 'untick' : 'revert'} it${story.done ? '' : ' there'}.`,
      );
    lost.push(story);
  }
  if (lost.length === 0) return false;
  prdFiles.update((mine) =>
    withoutTicks(
      mine,
      lost.flatMap((story) => (story.done && findAgain(story, mine)) || []),
    ),
  );
  for (const story of lost)
    journal.append({ type: 'storyReverted', ...journal.state.refOf(name, prd, story) });
  notice(
    run,
    `The work on ${listed(lost.map(({ id }) => id))} is no longer on the branch, so it is not done.`,
  );
  return true;
}

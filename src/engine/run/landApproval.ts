import { storiesOfBatch } from '../../prd/model';
import { storyViews } from '../present/stories';
import type { RunEnding } from '../protocol/outcome';
import { runChecksFirst } from './baseline';
import type { PrdRun, Run } from './context';
import { finalStepDue } from './finishPrd';
import { announcePrd, readRunnablePrd, reportProgress } from './openPrd';
import { withOpenWork } from './openWork';
import { Schedule } from './schedule';
import { landApprovedStory } from './story/approved';

/** The work on a PRD in a run that only lands its one approved story. */
export async function landApproval(prdRun: PrdRun<Run>): Promise<RunEnding> {
  const { run, name, checks } = prdRun;
  const { journal, settings, request } = run;
  const prd = await announcePrd(prdRun);
  const schedule = new Schedule({ journal, runId: run.id, name, story: request.story, ignoresQueue: true });
  const story = schedule.nextToLand(prd, new Set());
  if (story) {
    if (settings.baseline === 'ignore') checks.excuseFailed((await runChecksFirst(prdRun)).results);
    await landApprovedStory({
      ...prdRun,
      prd,
      story,
      ref: schedule.refOf(prd, storiesOfBatch(story)[0] ?? story),
    });
  }
  const latest = await readRunnablePrd(prdRun);
  reportProgress(prdRun, latest);
  const ending = schedule.ending(latest);
  const due = ending.outcome === 'complete' && schedule.isFinished(latest) && (await finalStepDue(prdRun));
  const left = storyViews(name, latest, journal).filter(
    ({ state }) => state === 'pending' || state === 'blocked',
  );
  const hint =
    left.length > 0 && !journal.state.queue.size
      ? ` Run the loop to build the other ${left.length > 1 ? `${left.length} stories` : 'story'}.`
      : '';
  if (!due) return withOpenWork(prdRun, latest, { ...ending, message: ending.message + hint });
  return {
    outcome: 'unfinished',
    message: `${ending.message} ${due} still to come: run Ralph again.`,
  };
}

/** The work on one PRD: the checks once, then story after story until none is left. */
import { type Prd, storiesOfBatch } from '../../prd/model';
import type { RunEnding } from '../protocol/outcome';
import { awaitsLook } from '../protocol/storyRecord';
import { notice } from '../store/journal';
import { assertHooksStart, runBaseline } from './baseline';
import { catchUp } from './catchUp';
import type { PrdRun, StoryRun } from './context';
import { finishPrd } from './finishPrd';
import { assertAppStarts } from './firstLook';
import { asksForGoAhead, reviewQuestion } from './humanReview';
import { forgetLostWork } from './lostWork';
import { publishOmpState } from './ompState';
import { announcePrd, readRunnablePrd, reportProgress } from './openPrd';
import { describeOpenWork, withOpenWork } from './openWork';
import { Schedule } from './schedule';
import { dropRefinementsOfUnticked } from './start/refinement';
import { landApprovedStory } from './story/approved';
import { buildStory } from './story/story';
import { takePushedCommits } from './sync/takeCommits';

export async function buildPrd(prdRun: PrdRun, parallel: number): Promise<RunEnding> {
  const { run, name } = prdRun;
  const schedule = new Schedule({
    journal: run.journal,
    runId: run.id,
    name,
    story: run.request.story,
    onFailure: run.settings.onFailure,
    batch: run.settings.batch,
  });
  const prd = await announcePrd(prdRun);
  if (run.request.refinement !== undefined) await takePushedCommits(prdRun);
  dropRefinementsOfUnticked(run.journal, name, prd);
  const remaining = schedule.remaining(prd);
  const hasChecks = prdRun.checks.commands(run.project).length > 0;
  run.budget.allowStories(schedule.countNewStories(prd, prdRun.prdFiles.addedByAgents));

  if (remaining.length > 0) await assertHooksStart(prdRun);
  if (remaining.length > 0) await runBaseline(prdRun);
  await assertAppStarts(
    prdRun,
    remaining.filter((story) => !awaitsLook(run.journal.state.recordOf(schedule.refOf(prd, story)))),
  );
  if (!hasChecks && remaining.some((story) => story.checks.length === 0))
    notice(
      run,
      'Ralph found no checks to run, so stories are marked "unchecked" until the project has some. Name them under "checks" in the config.',
    );
  const openWork = describeOpenWork(prdRun, prd);
  if (openWork && remaining.length > 0 && run.request.story === undefined) notice(run, openWork);

  const withdrawOmpState = publishOmpState(prdRun, prd);
  try {
    const latest = await runStories(prdRun, schedule, parallel);
    const ending = schedule.ending(latest);
    const objection =
      ending.outcome === 'complete' && schedule.isFinished(latest)
        ? await finishPrd(prdRun, latest)
        : undefined;
    return objection
      ? { ...objection, message: `${ending.message} ${objection.message}` }
      : withOpenWork(prdRun, latest, ending);
  } finally {
    withdrawOmpState();
  }
}

/** Returns the PRD as it stands at the end. */
async function runStories(prdRun: PrdRun, schedule: Schedule, parallel: number): Promise<Prd> {
  const { run } = prdRun;
  const active = new Map<string, Promise<void>>();
  const errors: unknown[] = [];
  const start = (storyRun: StoryRun, work: (storyRun: StoryRun) => Promise<void>): void => {
    const { prd, story, ref } = storyRun;
    const ended = work(storyRun).then(() => schedule.noteEnd(prd, ref));
    const keys = storiesOfBatch(story).map((each) => schedule.refOf(prd, each).key);
    const settled = ended
      .catch((error: unknown) => void errors.push(error))
      .finally(() => keys.forEach((key) => active.delete(key)));
    for (const key of keys) active.set(key, settled);
  };
  try {
    while (errors.length === 0) {
      // A story that ends while the PRD is read may not be ticked in it yet.
      const wereActive = new Map(active);
      const queued = run.control.nextQueued();
      if (wereActive.size === 0) await catchUp(prdRun);
      const prd = await readRunnablePrd(prdRun);
      reportProgress(prdRun, prd);
      run.budget.allowStories(schedule.countNewStories(prd, prdRun.prdFiles.addedByAgents));

      const toLand = schedule.nextToLand(prd, wereActive);
      const question = toLand ? undefined : await reviewQuestion(prdRun, prd, schedule.remaining(prd));
      // With nobody to ask, the run ends, but only once the stories that are under way have.
      if (question && (wereActive.size === 0 || run.client.canAsk(question.question))) {
        await run.control.hold(
          question.question,
          () => question.isSettled() || schedule.nextToLand(prd, active) !== undefined,
        );
        continue;
      }
      // Landing needs no agent, so it does not wait for a free slot.
      const story =
        toLand ??
        (!question && new Set(active.values()).size < parallel
          ? schedule.nextToBuild(prd, wereActive)
          : undefined);
      if (!story && wereActive.size === 0 && !(await forgetLostWork(prdRun))) return prd;
      if (!story && wereActive.size === 0) continue;
      if (!story) await Promise.race([...wereActive.values(), queued]);
      // After a pause, the user may have changed the PRD.
      if (!story || (await run.control.waitWhilePaused())) continue;

      const storyRun = { ...prdRun, prd, story, ref: schedule.refOf(prd, storiesOfBatch(story)[0] ?? story) };
      if (toLand) start(storyRun, landApprovedStory);
      else if (!asksForGoAhead(storyRun)) start(storyRun, buildStory);
      // In a checkout that is lent, the PRD is the agent's to damage until the story ends.
      if (parallel === 1) await Promise.all(active.values());
    }
  } finally {
    await Promise.all(active.values());
  }
  throw errors[0];
}

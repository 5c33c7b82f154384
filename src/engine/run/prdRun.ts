/** The work on one PRD: the checks once, then story after story until none is left. */
import { resolve } from 'node:path';
import { RalphError } from '../../base/errors';
import { errorsIn } from '../../prd/lint';
import { countTicked, type Prd, type Story } from '../../prd/model';
import { describeProblems, lintOptionsFor } from '../../workspace/problems';
import type { StoryCheckout } from '../checkout/storyCheckout';
import type { RunEnding } from '../protocol/outcome';
import { storyRef } from '../protocol/state';
import { notice } from '../store/journal';
import { runBaseline } from './baseline';
import type { PrdRun } from './context';
import { reviewWholeBranch } from './finalReview';
import { asksBeforeStart, holdForReview } from './humanReview';
import { publishOmpState } from './ompState';
import { Schedule } from './schedule';
import { workOnStory } from './story/story';

export async function runStories(
  prdRun: PrdRun,
  parallel: number,
  resumed?: StoryCheckout,
): Promise<RunEnding> {
  const { run, name, isolation } = prdRun;
  const schedule = new Schedule(prdRun, resumed?.record.ref.key);
  const prd = await readRunnablePrd(prdRun);
  const checks = prdRun.checks.commands(run.project);
  run.journal.append({
    type: 'workstreamStarted',
    prd: name,
    branch: isolation.branch,
    base: await isolation.tip(),
    isDetached: isolation.awaitsMerge,
    checks,
  });
  const remaining = schedule.remaining(prd);
  schedule.allowFor(prd);
  reportProgress(prdRun, prd);

  if (
    remaining.length > 0 &&
    checks.length > 0 &&
    (!run.request.settlesOnly || run.settings.baseline === 'ignore')
  ) {
    await runBaseline(prdRun, resumed);
  } else if (checks.length === 0 && remaining.some((story) => story.checks.length === 0)) {
    notice(
      run,
      'Ralph found no checks to run, so stories are marked "unchecked" until the project has some. Name them under "checks" in the config.',
    );
  }
  const withdrawOmpState = publishOmpState(prdRun, prd);
  try {
    const latest = await workThrough(prdRun, schedule, parallel);
    const ending = schedule.ending(latest);
    const objection =
      ending.outcome === 'complete' && schedule.isFinished(latest)
        ? await reviewWholeBranch(prdRun, latest)
        : undefined;
    return objection ? { ...objection, message: `${ending.message} ${objection.message}` } : ending;
  } finally {
    withdrawOmpState();
  }
}

/** Returns the PRD as it stands at the end. */
async function workThrough(prdRun: PrdRun, schedule: Schedule, parallel: number): Promise<Prd> {
  const { run, name } = prdRun;
  const active = new Map<string, Promise<void>>();
  const errors: unknown[] = [];
  const start = (prd: Prd, story: Story): void => {
    const ref = storyRef(name, story);
    const work = workOnStory({ prdRun, prd, story, ref, attempt: 0 }).then(() =>
      schedule.noteEnd(prd, story),
    );
    active.set(
      ref.key,
      work.catch((error: unknown) => void errors.push(error)).finally(() => active.delete(ref.key)),
    );
  };
  try {
    while (errors.length === 0) {
      const wereActive = new Map(active);
      const prd = await readRunnablePrd(prdRun);
      reportProgress(prdRun, prd);
      schedule.allowFor(prd);
      if (await holdForReview(prdRun, schedule.remaining(prd))) continue;
      // A story that ended during the read may not be ticked in it yet.
      const story = active.size < parallel ? schedule.next(prd, wereActive) : undefined;
      // After a pause, the person may have changed the PRD.
      if (story && (await run.control.waitWhilePaused())) continue;
      if (story && asksBeforeStart(prdRun, story)) continue;
      if (story) start(prd, story);
      else if (wereActive.size > 0) await Promise.race(wereActive.values());
      else return prd;
    }
  } finally {
    await Promise.all(active.values());
  }
  throw errors[0];
}

function reportProgress({ run, name }: PrdRun, { stories }: Prd): void {
  const [done, total] = [countTicked({ stories }), stories.length];
  const known = run.journal.state.prds.get(name);
  if (known?.done !== done || known.total !== total)
    run.journal.append({ type: 'progress', prd: name, done, total });
}

/** The PRD is read again before each story. If it no longer parses, the run is held. */
async function readRunnablePrd({ run, name, isolation }: PrdRun): Promise<Prd> {
  const options = lintOptionsFor(run.project, run.settings, resolve(run.project.root, name));
  for (;;) {
    try {
      const prd = await isolation.readPrd();
      const errors = errorsIn(prd, options);
      if (errors.length === 0) return prd;
      await run.control.holdFor(`${name} has errors now.`, describeProblems(name, prd, errors));
    } catch (error) {
      if (!(error instanceof RalphError)) throw error;
      await run.control.holdFor(error.message);
    }
  }
}

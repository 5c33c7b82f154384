/** When every story is done: the final checks, then the final review. What either finds gets bounded rounds of fixes. */
import { fenced, lastBytes } from '../../agents/promptText';
import { oneLine, shorten } from '../../base/text';
import type { Prd, Story } from '../../prd/model';
import type { RunEnding } from '../protocol/outcome';
import type { Review } from '../protocol/values';
import { feedbackOf } from '../verify/review/verdict';
import { runChecksOnTip } from './baseline';
import type { PrdRun, Run } from './context';
import { extraStory } from './extraStory';
import { finalReviewBase, reviewWholeBranch } from './finalReview';
import { buildStory } from './story/story';

const FIX_ROUNDS = 2;

interface Fix extends Pick<Story, 'id' | 'title' | 'description' | 'checks'> {
  /** What the run says if it is not fixed. */
  message: string;
}

function areFinalChecksDue({ run, name }: PrdRun<Run>): boolean {
  const last = run.journal.state.prds.get(name)?.finalChecks;
  return run.settings.finalChecks.length > 0 && (!last || last.failure !== undefined);
}

/** What is left to do after the last story, as the subject of a sentence. */
export async function finalStepDue(prdRun: PrdRun<Run>): Promise<string | undefined> {
  if (areFinalChecksDue(prdRun)) return 'The final checks are';
  return (await finalReviewBase(prdRun)) && 'The final review is';
}

/** Returns how the run ends instead, unless all is well. */
export async function finishPrd(prdRun: PrdRun, prd: Prd): Promise<RunEnding | undefined> {
  const { run, name } = prdRun;
  const rounds = new Map<string, number>();
  while (await finalStepDue(prdRun)) {
    await run.control.waitWhilePaused();
    let fix = areFinalChecksDue(prdRun) ? await runFinalChecks(prdRun) : undefined;
    const base = !fix && (await finalReviewBase(prdRun));
    if (base) {
      run.budget.assertLeft();
      const review = await reviewWholeBranch(prdRun, prd, base);
      if (!review)
        return {
          outcome: 'unfinished',
          message: 'The final review gave no verdict that Ralph could read. Run again to repeat it.',
        };
      run.journal.append({ type: 'finalReview', prd: name, review });
      fix = review.approved ? undefined : fixFor(review);
    }
    if (!fix) return undefined;
    const round = rounds.get(fix.id) ?? 0;
    rounds.set(fix.id, round + 1);
    if (round === FIX_ROUNDS || !(await build(prdRun, prd, fix)))
      return { outcome: 'failed', message: fix.message };
  }
  return undefined;
}

async function runFinalChecks(prdRun: PrdRun): Promise<Fix | undefined> {
  const { run, name } = prdRun;
  const { results, failure } = await runChecksOnTip(prdRun, 'Final checks', run.settings.finalChecks);
  const detail = lastBytes(failure?.detail ?? '', 5000);
  run.journal.append({
    type: 'finalChecks',
    prd: name,
    checks: results,
    failure: failure && { ...failure, detail },
  });
  return (
    failure && {
      id: 'final-checks',
      title: 'Fix what the final checks found',
      description: `Every story is done, but a check that runs only at the end does not pass. ${failure.reason}\n\n${fenced(detail)}`,
      checks: results.filter(({ outcome }) => outcome === 'failed').map(({ command }) => command),
      message: `The final checks do not pass. ${failure.reason}`,
    }
  );
}

function fixFor(review: Review): Fix {
  const description = feedbackOf(review);
  const message = `The final review does not approve: ${shorten(oneLine(description), 300)}`;
  return { id: 'final-review', title: 'Fix what the final review found', description, checks: [], message };
}

async function build(prdRun: PrdRun, prd: Prd, { id, title, description, checks }: Fix): Promise<boolean> {
  const storyRun = extraStory(prdRun, prd, { id, title, description, checks });
  prdRun.run.budget.allowStories(1);
  await buildStory({ ...storyRun, isReviewFix: true });
  return prdRun.run.journal.state.recordOf(storyRun.ref)?.state === 'done';
}

/** When every story passes, an agent reviews the whole branch. A rejection gets bounded rounds of fixes. */
import finalTemplate from '../../../prompts/final-review.md';
import { firstBytes } from '../../agents/promptText';
import { oneLine, shorten } from '../../base/text';
import { blankStory, type Prd, type Story } from '../../prd/model';
import type { RunEnding } from '../protocol/outcome';
import { newStoryKey } from '../protocol/storyKey';
import type { Review } from '../protocol/values';
import { inStep } from '../store/step';
import { askReviewer, reviews } from '../verify/review/askReviewer';
import { feedbackOf } from '../verify/review/verdict';
import type { PrdRun, Run } from './context';
import { callAgent } from './story/callAgent';
import { buildStory } from './story/story';

const FIX_ROUNDS = 2;
const LONGEST_PRD = 100_000;

/** The commit from which the branch is to be reviewed, if a final review is due. */
export async function finalReviewBase({ run, name, isolation }: PrdRun<Run>): Promise<string | undefined> {
  const { base, finalReview } = run.journal.state.prds.get(name) ?? {};
  if (!reviews(run.settings, name, 'final') || finalReview?.approved) return undefined;
  return run.settings.commit && base === (await isolation.tip()) ? undefined : base;
}

/** Returns how the run ends instead, unless the review approves or none is due. */
export async function reviewWholeBranch(prdRun: PrdRun, prd: Prd): Promise<RunEnding | undefined> {
  const { run, name } = prdRun;
  const base = await finalReviewBase(prdRun);
  if (!base) return undefined;

  for (let round = 0; ; round++) {
    await run.control.waitWhilePaused();
    run.budget.assertLeft();
    const review = await ask(prdRun, prd, base);
    if (!review)
      return {
        outcome: 'unfinished',
        message: 'The final review gave no verdict that Ralph could read. Run again to repeat it.',
      };
    run.journal.append({ type: 'finalReview', prd: name, review });
    if (review.approved) return undefined;
    if (round === FIX_ROUNDS || !(await fix(prdRun, prd, review))) {
      return {
        outcome: 'failed',
        message: `The final review does not approve: ${shorten(oneLine(feedbackOf(review)), 300)}`,
      };
    }
  }
}

async function ask(
  { run, name, isolation, checks }: PrdRun,
  prd: Prd,
  base: string,
): Promise<Review | undefined> {
  const work = { from: base, to: await isolation.tip() };
  const template = run.templates.prompts.get('final-review') ?? finalTemplate;
  const values = {
    PRD_PATH: name,
    PRD_CONTENT: prd.text,
    STORY_BLOCK: firstBytes(prd.text, LONGEST_PRD),
    CHECKS: checks.commands(run.project).join('\n') || 'None.',
  };
  return isolation.withTemporaryCheckout('final-review', (checkout) =>
    inStep(run, name, 'Final review', (log) => {
      // Without commits, the work is in the tree.
      const range = run.settings.commit ? work : { from: base, to: checkout.snapshot.tree };
      return askReviewer(checkout, {
        template,
        values,
        work: range,
        log,
        hasCriteria: false,
        callReviewer: (prompt, agentLog) =>
          callAgent(run, checkout, { role: 'review', prompt, log: agentLog }),
      });
    }),
  );
}

/** A round of fixes is built, checked and committed like a story, but stands in no PRD. */
async function fix(prdRun: PrdRun, prd: Prd, review: Review): Promise<boolean> {
  const span = { start: 0, end: 0 };
  const story: Story = {
    ...blankStory(span, span, { kind: 'task', box: { value: '', span, state: 'open' }, textStart: 0 }),
    id: 'final-review',
    idSpan: span,
    title: 'Fix what the final review found',
    description: feedbackOf(review),
    type: 'fix',
  };
  const ref = { prd: prdRun.name, story: story.id, key: newStoryKey(story) };
  prdRun.run.budget.allowStories(1);
  await buildStory({ ...prdRun, prd, story, ref, isReviewFix: true });
  return prdRun.run.journal.state.recordOf(ref)?.state === 'done';
}

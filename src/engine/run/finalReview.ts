/** When every story passes, an agent reviews the whole branch. */
import finalTemplate from '../../../prompts/final-review.md';
import { firstBytes } from '../../agents/promptText';
import type { Prd } from '../../prd/model';
import type { Review } from '../protocol/values';
import { inStep } from '../store/step';
import { askReviewer, reviews } from '../verify/review/askReviewer';
import type { PrdRun, Run } from './context';
import { callAgent } from './story/callAgent';

const LONGEST_PRD = 100_000;

/** The commit from which the branch is to be reviewed, if a final review is due. */
export async function finalReviewBase({ run, name, isolation }: PrdRun<Run>): Promise<string | undefined> {
  const { base, finalReview } = run.journal.state.prds.get(name) ?? {};
  if (!reviews(run.settings, name, 'final') || finalReview?.approved) return undefined;
  return run.settings.commit && base === (await isolation.tip()) ? undefined : base;
}

/** Undefined if no verdict could be read. */
export async function reviewWholeBranch(
  { run, name, isolation, checks }: PrdRun,
  prd: Prd,
  base: string,
): Promise<Review | undefined> {
  const work = { from: base, to: await isolation.tip() };
  const template = run.templates.prompts.get('final-review') ?? finalTemplate;
  const values = {
    PRD_PATH: name,
    PRD_CONTENT: prd.text,
    STORY_BLOCK: firstBytes(prd.text, LONGEST_PRD, name),
    CHECKS: checks.commands(run.project).join('\n') || 'None.',
  };
  return isolation.withTemporaryCheckout('final-review', (checkout) =>
    inStep(run, name, 'Final review', (log) => {
      // Without commits, the work is in the tree.
      const range = run.settings.commit ? work : { from: base, to: checkout.snapshot.tree };
      return askReviewer(checkout, {
        template,
        values,
        base,
        work: range,
        log,
        hasCriteria: false,
        callReviewer: (prompt, agentLog) =>
          callAgent(run, checkout, { role: 'review', promptFor: () => prompt, log: agentLog }),
      });
    }),
  );
}

/** When every story passes, an agent reviews the whole branch. */
import finalTemplate from '../../../prompts/final-review.md';
import { firstBytes } from '../../agents/promptText';
import type { Prd } from '../../prd/model';
import type { Review } from '../protocol/values';
import { inStep } from '../store/step';
import { askReviewer, reviews } from '../verify/review/askReviewer';
import type { PrdRun, Run } from './context';
import { readReferences } from './references';
import { callAgent } from './story/callAgent';

const LONGEST_PRD = 100_000;

/** The commit from which the branch is to be reviewed, if a final review is due. */
export async function finalReviewBase({ run, name, target }: PrdRun<Run>): Promise<string | undefined> {
  const { base, finalReview } = run.journal.state.prds.get(name) ?? {};
  if (!reviews(run.settings, name, 'final') || finalReview?.approved) return undefined;
  return base === (await target.tip()) ? undefined : base;
}

/** Undefined if no verdict could be read. */
export async function reviewWholeBranch(prdRun: PrdRun, prd: Prd, base: string): Promise<Review | undefined> {
  const { run, name, paths, target, checks } = prdRun;
  const work = { from: base, to: await target.tip() };
  const template = run.templates.prompts.get('final-review') ?? finalTemplate;
  const values = {
    PRD_PATH: name,
    PRD_CONTENT: prd.text,
    STORY_BLOCK: firstBytes(prd.text, LONGEST_PRD, name),
    CHECKS: checks.commands(run.project).join('\n') || 'None.',
  };
  return run.worktrees.withSlot(async ({ check }) => {
    const { forAgent } = await readReferences(prdRun);
    return inStep(run, name, 'Final review', async (log) => {
      await check.checkOut(work.to, { branch: target.branch, given: forAgent, log });
      return askReviewer(run.project.root, paths, {
        template,
        values,
        base,
        work,
        log,
        hasCriteria: false,
        callReviewer: (prompt, agentLog) =>
          callAgent(prdRun, check, { role: 'review', promptFor: () => prompt, log: agentLog }),
      });
    });
  });
}

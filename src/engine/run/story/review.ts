import reviewTemplate from '../../../../prompts/review.md';
import testReviewTemplate from '../../../../prompts/test-review.md';
import { fenced } from '../../../agents/promptText';
import type { Verdict } from '../../../agents/verdict';
import { withPlaceholders } from '../../../workspace/templates';
import { reconcileAfterAgent } from '../../checkout/reconcile';
import { withTemporaryChanges } from '../../checkout/temporaryChanges';
import type { Evidence, Review } from '../../protocol/values';
import type { Reviewer, Submission } from '../../verify/gates';
import { askReviewer, reviews } from '../../verify/review/askReviewer';
import type { StoryRun } from '../context';
import { userNote } from '../prompt/attempts';
import { promptInput } from '../prompt/input';
import { promptValues } from '../prompt/prompt';
import { type AttemptId, callAgent } from './callAgent';

export function storyReviewer(storyRun: StoryRun, attempt: AttemptId, verdict: Verdict): Reviewer {
  const { run, story, name, isReviewFix } = storyRun;
  const ask = async (
    { checkout, candidate, verdict: { summary }, log }: Submission,
    template: string,
    findings: readonly string[],
    hasCriteria: boolean,
  ): Promise<Review | undefined> => {
    const { snapshot, record, slot } = checkout;
    const input = promptInput(storyRun, checkout);
    const values = {
      ...promptValues(input, template),
      USER_NOTE: userNote(input),
      BUILDER_REPORT:
        summary &&
        `# What the builder says\n\nThese are its own claims, which are no evidence.\n\n${fenced(summary)}`,
      TEST_FINDINGS: findings.map((finding) => `- ${finding}`).join('\n'),
    };
    const request = {
      template,
      values,
      base: candidate.parent,
      work: await candidate.range(),
      hasCriteria,
      log,
    };
    const review = await withTemporaryChanges(
      run.journal,
      slot,
      { ...record, ignored: snapshot.ignored },
      (temporary) =>
        askReviewer(temporary, {
          ...request,
          callReviewer: (prompt, agentLog) =>
            callAgent(run, temporary, { role: 'review', promptFor: () => prompt, log: agentLog, attempt }),
        }),
    );
    // The user may have committed or saved meanwhile, which landing then finds.
    await reconcileAfterAgent(checkout);
    return review;
  };
  // A story that goes to the user in any case needs no proof.
  const mustProve =
    run.settings.proof === 'require' && story.humanReview !== 'after' && verdict.says !== 'needs-review';
  const { prompts } = run.templates;
  return {
    judges: isReviewFix
      ? 'none'
      : reviews(run.settings, name, 'story')
        ? 'all'
        : mustProve
          ? 'unproven'
          : 'none',
    ofStory: (submission) =>
      ask(
        submission,
        prompts.get('review') ?? reviewTemplate,
        testFindings(submission.evidence),
        story.criteria.length > 0,
      ),
    ofTestChanges: (submission, findings) =>
      ask(
        submission,
        withPlaceholders(prompts.get('test-review') ?? testReviewTemplate, ['TEST_FINDINGS']),
        findings,
        false,
      ),
  };
}

function testFindings({ provenBy = [], testChanges }: Evidence): string[] {
  const proof = provenBy.map(({ name }) => `The test "${name}" fails without the change, and passes with it`);
  return [
    ...(proof.length > 0
      ? proof
      : ['No test is known to fail without the change, so the checks do not show that the story was built']),
    ...(testChanges?.findings ?? []),
  ];
}

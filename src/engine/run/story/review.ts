import reviewTemplate from '../../../../prompts/review.md';
import testReviewTemplate from '../../../../prompts/test-review.md';
import { fenced } from '../../../agents/promptText';
import type { Verdict } from '../../../agents/verdict';
import { changedLinesHash } from '../../../git/history';
import { withPlaceholders } from '../../../workspace/templates';
import { gapText } from '../../protocol/proof';
import type { Evidence, Review } from '../../protocol/values';
import { sharePictures, withAgentFolder } from '../../store/agentFolder';
import type { Reviewer, Submission } from '../../verify/gates';
import { askReviewer, reviews } from '../../verify/review/askReviewer';
import type { Files } from '../../worktrees/worktree';
import type { StoryRun } from '../context';
import { promptInput } from '../prompt/input';
import { notesOf, promptValues } from '../prompt/prompt';
import type { Attempt } from './builder';
import { callAgent } from './callAgent';

/** It works in the check worktree, so that nothing which it changes stays. */
export function storyReviewer(
  storyRun: StoryRun,
  { number, memory: { answers } }: Pick<Attempt, 'number' | 'memory'>,
  verdict: Verdict,
  given: Files,
): Reviewer {
  const { run, story, ref, name, paths, isReviewFix } = storyRun;
  const { root } = run.project;
  const ask = async (
    { place, candidate, log, evidence }: Submission,
    template: string,
    findings: readonly string[],
    hasCriteria: boolean,
  ): Promise<Review | undefined> => {
    const work = { from: candidate.parent, to: candidate.commit };
    // The same changes on a newer commit are not worth a second call.
    const question = [
      await changedLinesHash(root, work),
      template,
      ...(hasCriteria ? story.criteria.map(({ text }) => text) : findings),
    ].join('\n');
    if (answers.has(question)) return answers.get(question);

    await place.checkOut(candidate.commit, { head: candidate.parent, given, log });
    const input = promptInput(storyRun, place.worktree);
    const { result: review } = await withAgentFolder(run.journal, log, undefined, (folder) => {
      const pictures = sharePictures(
        run.journal,
        folder,
        evidence.visits?.flatMap(({ before, after }) => [before, after]) ?? [],
      );
      const shown =
        pictures.length > 0
          ? [
              `Ralph has taken these pictures of the page, without and with the change: ${pictures.join(', ')}`,
            ]
          : [];
      const values = {
        ...promptValues(input, template),
        USER_NOTE: notesOf(input),
        BUILDER_REPORT:
          verdict.summary &&
          `# What the builder says\n\nThese are its own claims, which are no evidence.\n\n${fenced(verdict.summary)}`,
        TEST_FINDINGS: [...findings, ...shown].map((finding) => `- ${finding}`).join('\n'),
      };
      const call = {
        role: 'review',
        attempt: { ref, number },
        folder: shown.length > 0 ? folder : undefined,
      } as const;
      return askReviewer(root, paths, {
        template,
        values,
        base: candidate.parent,
        work,
        hasCriteria,
        log,
        callReviewer: (prompt, agentLog) =>
          callAgent(storyRun, place.worktree, { ...call, promptFor: () => prompt, log: agentLog }),
      });
    });
    // An agent that has been turned down may have answered the reviewer, and deserves a new hearing.
    if (review?.approved) answers.set(question, review);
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

function testFindings({ provenBy = [], gaps = [], notes = [], testChanges }: Evidence): string[] {
  const proof = provenBy.map(
    ({ name, isVisit }) =>
      `The ${isVisit ? 'visit' : 'test'} "${name}" fails without the change, and passes with it`,
  );
  return [
    ...(proof.length > 0
      ? proof
      : ['No test is known to fail without the change, so the checks do not show that the story was built']),
    ...gaps.filter(({ kind }) => kind !== 'unproven').map(gapText),
    ...notes,
    ...(testChanges?.findings ?? []),
  ];
}

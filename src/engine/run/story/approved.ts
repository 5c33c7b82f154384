import { readVerdict } from '../../../agents/verdict';
import { hasProblem } from '../../../base/errors';
import type { StoryCheckout } from '../../checkout/storyCheckout';
import { APPROVAL_ATTEMPT } from '../../protocol/events';
import { lastBuildResult } from '../../protocol/storyRecord';
import { evidenceSchema } from '../../protocol/values';
import type { Transcript } from '../../store/transcript';
import { checksPassWithLeftOut } from '../../verify/checksPass';
import { holdsNoSecret } from '../../verify/contents';
import { failed } from '../../verify/gates';
import type { Run, StoryRun } from '../context';
import { commitStory, forReview, judgeFiles, type Outcome } from './commitStory';
import { applyKeptWork, recordAttempt, withHolds, withStoryCheckout } from './steps';

/** Lands a story that the user has approved. No agent runs, and the approval stands in for the guards and the reviewer. */
export function landApprovedStory(storyRun: StoryRun<Run>): Promise<void> {
  const { run, story, ref } = storyRun;
  const record = run.journal.state.recordOf(ref);
  // Committed work has been checked, and only lacks its tick.
  const isCommitted = record?.awaits === 'commit';
  // Only an approval of that very finding lets a secret through.
  const gates = isCommitted
    ? []
    : [checksPassWithLeftOut, ...(record && hasProblem(record, 'holds-secret') ? [] : [holdsNoSecret])];
  const subject = isCommitted ? { type: 'chore', title: `approve ${story.title}` } : undefined;
  const details = { verdict: readVerdict(''), kind: 'approved', subject } as const;

  const land = async (checkout: StoryCheckout, log: Transcript): Promise<Outcome> => {
    // What was found when the work was built still holds. Only its checks run again.
    const earlier = evidenceSchema.parse(lastBuildResult(record) ?? { checks: [] });
    const judgement = await judgeFiles(
      storyRun,
      checkout,
      details.verdict,
      gates,
      log,
      isCommitted ? earlier : { ...earlier, checks: [] },
    );
    const { objection, evidence } = judgement;
    if (objection)
      return objection.is === 'failed' && objection.isReviewable
        ? forReview(objection.failure, evidence)
        : { ...objection, evidence };
    return commitStory(storyRun, checkout, judgement, details, gates, log);
  };

  return withStoryCheckout(storyRun, async (checkout) => {
    // The work is kept under a ref, so an interrupted approval is simply undone.
    checkout.record.isTemporary = !checkout.isResumed;
    const conflict = record?.kept && (await applyKeptWork(checkout, record.kept));
    if (conflict) return { ...failed(conflict), evidence: { checks: [] } };
    return recordAttempt(storyRun, checkout, APPROVAL_ATTEMPT, (log) =>
      withHolds(run, checkout, () => land(checkout, log)),
    );
  });
}

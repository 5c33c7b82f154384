import { readVerdict } from '../../../agents/verdict';
import { NO_WORK, reconcileAfterAgent } from '../../checkout/reconcile';
import type { StoryCheckout } from '../../checkout/storyCheckout';
import { APPROVAL_ATTEMPT } from '../../protocol/events';
import { lastBuildResult } from '../../protocol/storyRecord';
import type { Transcript } from '../../store/transcript';
import { checksPass, failed, passGates } from '../../verify/gates';
import type { Run, StoryRun } from '../context';
import { commitStory, type Outcome } from './commitStory';
import { applyKeptWork, recordAttempt, withHolds, withStoryCheckout } from './steps';

/** Lands a story that the user has approved. No agent runs, and the approval stands in for the guards and the reviewer. */
export function landApprovedStory(storyRun: StoryRun<Run>): Promise<void> {
  const { run, story, ref, checks } = storyRun;
  const record = run.journal.state.recordOf(ref);
  const isCommitted = record?.awaits === 'commit';
  const details = { verdict: readVerdict(''), kind: 'approved' } as const;

  /** Committed work has been checked, and only lacks its tick. */
  const addTick = (checkout: StoryCheckout, log: Transcript): Promise<Outcome> => {
    const { checks: results = [], review } = lastBuildResult(record) ?? {};
    const judgement = { work: NO_WORK, evidence: { checks: results, review } };
    const subject = { type: 'chore', title: `approve ${story.title}` };
    return commitStory(storyRun, checkout, judgement, { ...details, subject }, log);
  };

  const checkAndCommit = async (checkout: StoryCheckout, log: Transcript): Promise<Outcome> => {
    const work = await reconcileAfterAgent(checkout);
    const judgement = await passGates([checksPass], {
      session: run,
      checkout,
      story,
      work,
      verdict: details.verdict,
      checks,
      log,
    });
    return judgement.objection
      ? { ...judgement.objection, evidence: judgement.evidence }
      : commitStory(storyRun, checkout, judgement, details, log);
  };

  return withStoryCheckout(storyRun, async (checkout) => {
    const conflict = record?.kept && (await applyKeptWork(checkout, record.kept));
    if (conflict) return { ...failed(conflict), evidence: { checks: [] } };
    return recordAttempt(storyRun, checkout, APPROVAL_ATTEMPT, (log) =>
      withHolds(run, checkout, () => (isCommitted ? addTick : checkAndCommit)(checkout, log)),
    );
  });
}

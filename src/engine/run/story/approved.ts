import { readVerdict } from '../../../agents/verdict';
import { hasProblem } from '../../../base/errors';
import { leftOutOf } from '../../landing/keep';
import { APPROVAL_ATTEMPT } from '../../protocol/events';
import { lastBuildResult } from '../../protocol/storyRecord';
import { evidenceSchema } from '../../protocol/values';
import { checksPass } from '../../verify/checksPass';
import { holdsNoSecret } from '../../verify/contents';
import { failed } from '../../verify/gates';
import type { Run, StoryRun } from '../context';
import { readReferences } from '../references';
import { recordAttempt, recordOutcome, takeUpKeptWork, withOpenStory } from './lifecycle';
import { judgeAndLand } from './story';

/** Lands a story that the user has approved. No agent runs, and the approval stands in for the guards and the reviewer. */
export function landApprovedStory(storyRun: StoryRun<Run>): Promise<void> {
  const { run, story, ref } = storyRun;
  const record = run.journal.state.recordOf(ref);
  // Committed work has been checked, and only lacks its tick.
  const isCommitted = record?.awaits === 'commit';
  // Only an approval of that very finding lets a secret through.
  const gates = isCommitted
    ? []
    : [checksPass, ...(record && hasProblem(record, 'holds-secret') ? [] : [holdsNoSecret])];
  // What was found when the work was built still holds. Only its checks run again.
  const earlier = evidenceSchema.parse(lastBuildResult(record) ?? { checks: [] });

  return withOpenStory(storyRun, async (open) => {
    const { forChecks } = await readReferences(storyRun);
    const work = {
      gates,
      kind: 'approved',
      verdict: readVerdict(''),
      evidence: isCommitted ? earlier : { ...earlier, checks: [] },
      // The user has approved the work with the files that git would not record.
      given: new Map([...leftOutOf(run.journal, record?.kept), ...forChecks]),
      subject: isCommitted ? { type: 'chore', title: `approve ${story.title}` } : undefined,
    } as const;
    const conflict = await takeUpKeptWork(storyRun, open);
    const outcome = conflict
      ? { ...failed(conflict), evidence: { checks: [] } }
      : await recordAttempt(storyRun, APPROVAL_ATTEMPT, (log) => judgeAndLand(storyRun, open, work, log));
    await recordOutcome(storyRun, open, outcome);
  });
}

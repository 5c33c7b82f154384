import { fenced, lastBytes } from '../../../agents/promptText';
import type { Prd } from '../../../prd/model';
import type { Tip } from '../../branches/base';
import { type Combined, emptyCandidate } from '../../landing/candidate';
import type { LandingEvent } from '../../protocol/events';
import type { Failure } from '../../protocol/values';
import { agentSucceeded } from '../../verify/agentsWord';
import { checkPlace } from '../../verify/checkPlace';
import { holdsNoMarkers } from '../../verify/conflicts';
import { holdsNoHugeFile, holdsNoSecret } from '../../verify/contents';
import { type Objection, passGates } from '../../verify/gates';
import { guardsPass } from '../../verify/guards/guards';
import { StoryFiles } from '../../verify/storyFiles';
import type { PrdRun } from '../context';
import { extraStory } from '../extraStory';
import { callBuilder, StoryMemory } from '../story/builder';
import { type Outcome, recordAttempt, recordOutcome, withOpenStory } from '../story/lifecycle';

/** Has an agent finish a merge that conflicts, or that fails a check. */
interface OpenMerge extends Combined {
  incoming: Tip;
  failure: Failure;
}

/** The agent starts from git's own merge, so the gates see its edits alone. Returns the tree that passes them. */
export async function settleMerge(prdRun: PrdRun, prd: Prd, merge: OpenMerge): Promise<string | Failure> {
  const { run, paths, target, checks } = prdRun;
  const { candidate: merged, conflicts, incoming, failure } = merge;
  const storyRun = extraStory(prdRun, prd, {
    id: 'merge',
    title: `Resolve the conflict with ${incoming.name}`,
    checks: prd.stories.flatMap((each) => (each.done ? each.checks : [])),
    description: [
      `Git has merged ${incoming.name} into the work on this PRD, and the result is in your files. ${failure.reason}`,
      conflicts.length > 0
        ? `Settle each conflict between the markers <<<<<<< and >>>>>>> so that the changes of both sides still do what they should, and leave no marker. Where a file has none, one side has deleted it or it is binary, so decide which version stays. The files: ${conflicts.join(', ')}`
        : `Make the two work together.\n\n${fenced(lastBytes(failure.detail ?? '', 5000))}`,
      `Build nothing anew. "git log -p ${merged.parent.slice(0, 12)}..${incoming.commit.slice(0, 12)}" shows what comes in.`,
    ].join('\n\n'),
  });
  const { story, ref } = storyRun;
  let result: string | Failure = failure;
  run.budget.allowStories(1);
  await withOpenStory(storyRun, async (open) => {
    open.candidate = emptyCandidate(merged.commit);
    let outcome: Outcome | undefined;
    for (let number = 1; number <= run.settings.maxAttempts && outcome?.is !== 'needs-review'; number++) {
      run.budget.spendAttempt();
      outcome = await recordAttempt(storyRun, number, async (log) => {
        const turn = await callBuilder(storyRun, open, {
          number,
          isLast: false,
          memory: new StoryMemory(),
          log,
        });
        const { candidate } = open;
        const { verdict, references } = turn;
        const files = await StoryFiles.read(run.project.root, candidate);
        const place = checkPlace(open.slot, target.branch, references.forChecks);
        const submission = {
          session: run,
          place,
          paths,
          story,
          candidate,
          files,
          verdict,
          checks,
          log,
          evidence: { checks: [] },
        };
        const gates = [
          agentSucceeded(turn.result),
          holdsNoMarkers(conflicts),
          holdsNoSecret,
          holdsNoHugeFile,
          guardsPass,
        ];
        const check = async (): Promise<Objection | undefined> => {
          await place.checkOut(candidate.commit, { log });
          const found = (await checks.run(run, place.worktree, log, { story })).failure;
          return found && { is: 'failed', failure: found };
        };
        const objection = (await passGates(gates, submission, false)).objection ?? (await check());
        const event = {
          type: 'storyDone',
          ...ref,
          files: conflicts,
          unchecked: checks.commands(run.project, story).length === 0,
          summary: verdict.summary,
          patterns: [],
        } satisfies LandingEvent;
        return { ...(objection ?? { is: 'landed', event }), evidence: { checks: [] }, verdict };
      });
      if (outcome.is === 'landed') break;
    }
    if (!outcome) return;
    result =
      outcome.is === 'landed' ? open.candidate.tree : outcome.is === 'failed' ? outcome.failure : outcome;
    await recordOutcome({ ...storyRun, story: { ...story, done: true } }, open, outcome);
  });
  return result;
}

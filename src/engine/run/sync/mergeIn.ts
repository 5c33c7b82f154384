import { listed } from '../../../base/text';
import { currentBranch } from '../../../git/branches';
import { mergeBases, type Range } from '../../../git/history';
import type { Tip } from '../../branches/base';
import { advanceBranch } from '../../landing/advanceBranch';
import { type Candidate, combineWithRecords, makeCandidate } from '../../landing/candidate';
import { commitChecked } from '../../landing/commit';
import { RunEnd } from '../../protocol/outcome';
import type { Failure } from '../../protocol/values';
import { inStep } from '../../store/step';
import type { Transcript } from '../../store/transcript';
import type { Slot } from '../../worktrees/worktrees';
import { runChecksFirst } from '../baseline';
import { isBuildRun, type PrdRun, type Run } from '../context';
import { checkPlaceFor } from '../references';
import { settleMerge } from './settleMerge';

/** Merges another commit into a PRD's branch. An agent resolves conflicts, and the result passes the checks. */
/** Returns what an agent had to settle, if anything. Throws with the branch as it was. */
export async function mergeIn(prdRun: PrdRun<Run>, incoming: Tip): Promise<string | undefined> {
  const { run, name, prdFiles, target, checks, paths } = prdRun;
  const { root } = run.project;
  const ours = await target.tip();
  const prd = await prdFiles.readPrd(target);
  const story = { checks: prd.stories.flatMap((each) => (each.done ? each.checks : [])) };
  const merge = { bases: await mergeBases(root, ours, incoming.commit), ours, theirs: incoming.commit };
  const message = `Merge ${incoming.name} into ${target.branch ?? 'HEAD'}\n`;
  const step = <T>(work: (slot: Slot, log: Transcript) => Promise<T>): Promise<T> =>
    run.worktrees.withSlot((slot) => inStep(run, name, `Merging ${incoming.name}`, (log) => work(slot, log)));
  const commit = (slot: Slot, log: Transcript, candidate: Candidate): Promise<string | Failure> =>
    commitChecked(run, slot, { candidate, message, paths, branch: target.branch }, log, async (revision) => {
      const place = await checkPlaceFor(prdRun, slot);
      await place.checkOut(revision, { log });
      return (await checks.run(run, place.worktree, log, { story })).failure;
    });

  if (run.settings.baseline === 'ignore') checks.excuseFailed((await runChecksFirst(prdRun)).results);
  const { candidate, conflicts, first } = await step(async (slot, log) => {
    const combined = await combineWithRecords({ session: run, slot, prdFiles }, merge, incoming.commit);
    const failure = { reason: `Both sides changed ${listed(combined.conflicts)}.` };
    if (combined.conflicts.length > 0) log.line(failure.reason);
    return {
      ...combined,
      first: combined.conflicts.length > 0 ? failure : await commit(slot, log, combined.candidate),
    };
  });
  let made = first;
  if (typeof made !== 'string') {
    const tree = await settleMerge(withAgent(prdRun, made), prd, {
      candidate,
      conflicts,
      incoming,
      failure: made,
    });
    made =
      typeof tree === 'string'
        ? await step(async (slot, log) => commit(slot, log, await makeCandidate(run, slot, candidate, tree)))
        : tree;
  }
  if (typeof made !== 'string')
    throw new RunEnd(
      'failed',
      `Ralph could not merge ${incoming.name} into ${target.branch ?? 'HEAD'}, which is as it was. ${made.reason} Merge it yourself with "${(await currentBranch(root)) === target.branch ? '' : `git switch ${target.branch ?? ''} && `}git merge ${incoming.name}", or try again.`,
    );
  await moveTo(prdRun, { from: ours, to: made }, `merge ${incoming.name}`);
  return typeof first === 'string' ? undefined : first.reason;
}

/** For a run that may have no agent. */
export function withAgent(prdRun: PrdRun<Run>, need?: Failure): PrdRun {
  const { run } = prdRun;
  if (isBuildRun(run)) return { ...prdRun, run };
  throw new RunEnd(
    'failed',
    [need?.reason, 'That needs an agent.', ...(run.agentErrors ?? [])].filter(Boolean).join(' '),
    { code: 'agent-missing' },
  );
}

export async function moveTo(
  { run, prdFiles, target }: PrdRun<Run>,
  range: Range,
  message: string,
): Promise<void> {
  const result = await advanceBranch(run, prdFiles, target.branch, {
    ...range,
    message,
    files: await prdFiles.changedIn(range),
  });
  if (result.is === 'moved') return;
  const branch = target.branch ?? 'HEAD';
  throw new RunEnd(
    'unfinished',
    result.is === 'blocked'
      ? `${branch} cannot move because of ${result.by}. Clear the way, then try again.`
      : `${branch} changed meanwhile. Try again.`,
  );
}

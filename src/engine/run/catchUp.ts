/** Commits that had to wait on another branch land once the way is clear. */
import { checkoutOf, currentBranch, moveBranch } from '../../git/branches';
import { isBranchHeld } from '../../git/checkout';
import { isAncestor, resolveCommit } from '../../git/history';
import { advanceBranch, refOf } from '../landing/advanceBranch';
import { replay } from '../landing/replay';
import { TargetBranch } from '../landing/targetBranch';
import { notice } from '../store/journal';
import { inStep } from '../store/step';
import type { PrdRun, Run } from './context';
import { checkPlaceFor } from './references';

/** For each waiting branch, the tips for which a replay has failed. */
const failedReplays = new WeakMap<TargetBranch, string>();

export async function catchUp(prdRun: PrdRun<Run>): Promise<void> {
  const { run, name, target, prdFiles, checks } = prdRun;
  const { root } = run.project;
  if (!(target instanceof TargetBranch) || !target.waiting) return;
  const { branch, base } = target.waiting;
  const tip = await resolveCommit(root, refOf(target.name));
  let last = await target.tip();
  const isAway =
    target.name === undefined
      ? (await currentBranch(root)) !== undefined
      : isBranchHeld(run.checkout, target.name);
  if (!tip || isAway || (await checkoutOf(root, branch))) return;
  if (await isAncestor(root, last, tip)) return target.stopWaiting();

  if (!(await isAncestor(root, base, tip)) || !(await isAncestor(root, tip, last))) {
    if (failedReplays.get(target) === tip) return;
    const result = await run.worktrees.withSlot(async (slot) => {
      const place = await checkPlaceFor(prdRun, slot);
      return inStep(run, name, `Moving the commits on ${branch} onto yours`, (log) =>
        replay({ session: run, slot, prdFiles }, { from: base, to: last }, tip, async (commit) => {
          await place.checkOut(commit, { log });
          return (await checks.run(run, place.worktree, log, { story: { checks: [] } })).failure?.reason;
        }),
      );
    });
    if ('obstacle' in result) {
      failedReplays.set(target, tip);
      return notice(run, `The commits stay on ${branch}. ${result.obstacle}`);
    }
    if (!(await moveBranch(root, branch, last, result.commit))) return;
    [last, target.waiting.base] = [result.commit, tip];
    await target.announce();
  }
  const range = { from: tip, to: last };
  const arrival = {
    ...range,
    message: `merge ${branch}: Fast-forward`,
    files: await prdFiles.changedIn(range),
  };
  if ((await advanceBranch(run, prdFiles, target.name, arrival)).is !== 'moved') return;
  await target.stopWaiting();
  notice(run, `The commits that waited on ${branch} are on ${target.name ?? 'HEAD'} now.`);
}

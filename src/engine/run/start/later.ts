/** A run that is set for later. The user may go on working in their checkout until then. */
import { currentBranch } from '../../../git/branches';
import { readStatus, uncommittedPaths } from '../../../git/status';
import type { PrdPlan } from '../../protocol/requests';
import { notice } from '../../store/journal';
import type { Run } from '../context';
import type { Preflight } from './preflight';

/** Returns the plans as they have to be once the time has come. */
export async function waitForStart(
  run: Run,
  startsAt: number,
  { plans, isRalphs }: Preflight,
): Promise<PrdPlan[]> {
  const { root } = run.project;
  const branch = await currentBranch(root);
  run.control.waitUntil(startsAt, 'The run is scheduled for later');
  await run.control.waitWhilePaused();

  const isDirty = uncommittedPaths(await readStatus(root)).some((path) => !isRalphs(path));
  const hasSwitched = (await currentBranch(root)) !== branch;
  if (!branch || !run.settings.commit || plans.some((plan) => plan.branch) || !(isDirty || hasSwitched))
    return plans;
  const why = hasSwitched ? 'You have switched to another branch' : 'You have uncommitted changes now';
  notice(run, `${why}, so Ralph builds in a worktree, on ${branch}.`);
  return plans.map((plan) => ({ ...plan, branch, isUsersBranch: true }));
}

import { reflogOf } from '../../../git/branches';
import { git, unlessRefused } from '../../../git/git';
import { isAncestor, keepUnder, resolveCommit } from '../../../git/history';
import { pushRemote, type Remote, trackingRef } from '../../../git/remotes';
import { isLongLived } from '../../branches/base';
import { refOf } from '../../landing/advanceBranch';
import { TargetBranch } from '../../landing/targetBranch';
import { RunEnd } from '../../protocol/outcome';
import { notice } from '../../store/journal';
import { savedWorkName } from '../../store/savedWork';
import type { PrdRun, Run } from '../context';
import { mergeIn, moveTo } from './mergeIn';

/** Takes the commits that others have pushed to a PRD's branch. */
/** Goes by what has been fetched. Returns whether an agent had to work. */
export async function takePushedCommits(prdRun: PrdRun<Run>, given?: Remote): Promise<boolean> {
  const { run, target } = prdRun;
  const { root } = run.project;
  const { branch } = target;
  if (!(target instanceof TargetBranch) || branch === undefined || (await isLongLived(run, branch)))
    return false;
  const remote = given ?? (await pushRemote(run.checkout, branch));
  const tracking = remote && trackingRef(remote, branch);
  const [ours, theirs] = await Promise.all([target.tip(), tracking && resolveCommit(root, tracking)]);
  if (!tracking || !theirs || (await isAncestor(root, theirs, ours))) return false;
  const name = `${remote.name}/${branch}`;
  const isAhead = await isAncestor(root, ours, theirs);
  const wasPushed =
    !isAhead && (await unlessRefused(git(root, ['merge-base', '--fork-point', tracking, ours]))) === ours;
  if (isAhead || wasPushed) {
    // Somebody has rewritten the branch there, and it had all of ours.
    const backup = wasPushed && (await keepUnder(root, savedWorkName('backup', run.id, branch), ours));
    await moveTo(prdRun, { from: ours, to: theirs }, `pull ${name}`);
    notice(
      run,
      backup
        ? `${name} has been rewritten, and ${branch} follows it. The old commits are at ${backup}.`
        : `${branch} has the new commits of ${name} now.`,
    );
    return false;
  }
  if ((await reflogOf(root, refOf(branch))).some(({ commit }) => commit === theirs)) {
    if (!given) return false;
    throw new RunEnd(
      'unfinished',
      `You have rewritten ${branch} since it was pushed, and Ralph never pushes by force. Run "git push --force-with-lease ${remote.name} ${branch}", then try again.`,
    );
  }
  return mergeIn(prdRun, { name, commit: theirs });
}

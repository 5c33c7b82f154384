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
const MOST_EARLIER = 200;

/** Goes by what has been fetched. Without `given`, a branch that needs a person's decision is left as it is. */
export async function takePushedCommits(prdRun: PrdRun<Run>, given?: Remote): Promise<void> {
  const { run, target } = prdRun;
  const { root } = run.project;
  const { branch } = target;
  if (!(target instanceof TargetBranch) || branch === undefined || (await isLongLived(run, branch))) return;
  const remote = given ?? (await pushRemote(run.checkout, branch));
  const tracking = remote && trackingRef(remote, branch);
  const [ours, theirs] = await Promise.all([target.tip(), tracking && resolveCommit(root, tracking)]);
  if (!tracking || !theirs || theirs === ours) return;
  const name = `${remote.name}/${branch}`;
  const droppedHere = await droppedBy(root, { ref: refOf(branch), tip: ours }, theirs);
  const droppedThere = await droppedBy(root, { ref: tracking, tip: theirs }, ours);

  // A merge or a push would bring back what somebody has taken out on purpose.
  if (droppedHere || (droppedThere && droppedThere !== ours)) {
    if (!given) return;
    const theirsFirst = droppedHere === theirs ? '' : `git cherry-pick ${droppedHere ?? ''}..${name} && `;
    throw new RunEnd(
      'unfinished',
      droppedHere
        ? `You have rewritten ${branch} since it was pushed, and Ralph never pushes by force. On ${branch}, run "${theirsFirst}git push --force-with-lease ${remote.name} ${branch}", then try again.`
        : `${name} has been rewritten, and ${branch} has new commits here. Run "git rebase --onto ${name} ${droppedThere ?? ''} ${branch}", then try again.`,
    );
  }
  if (droppedThere || (await isAncestor(root, ours, theirs))) {
    const backup = droppedThere && (await keepUnder(root, savedWorkName('backup', run.id, branch), ours));
    await moveTo(prdRun, { from: ours, to: theirs }, `pull ${name}`);
    notice(
      run,
      backup
        ? `${name} has been rewritten, and ${branch} follows it. The old commits are at ${backup}.`
        : `${branch} has the new commits of ${name} now.`,
    );
  } else if (!(await isAncestor(root, theirs, ours))) await mergeIn(prdRun, { name, commit: theirs });
}

/** The newest commit of `other` that a branch once had, if it has it no longer. */
async function droppedBy(
  root: string,
  { ref, tip }: { ref: string; tip: string },
  other: string,
): Promise<string | undefined> {
  const earlier = (await reflogOf(root, ref)).slice(0, MOST_EARLIER).map(({ commit }) => commit);
  const shared = await unlessRefused(git(root, ['merge-base', other, tip, ...earlier]));
  return shared && !(await isAncestor(root, shared, tip)) ? shared : undefined;
}

import { branchTip, currentBranch, freeBranch, moveBranch } from '../../../git/branches';
import { isAncestor, mergeBases, type Range } from '../../../git/history';
import { latestCommits, mergedAt } from '../../../git/merged';
import { pushedBranches } from '../../../git/remotes';
import { baseOf, CREATED_FROM, finishedBranch } from '../../branches/base';
import { replay } from '../../landing/replay';
import { TargetBranch } from '../../landing/targetBranch';
import type { RunEnding } from '../../protocol/outcome';
import { inStep } from '../../store/step';
import type { PrdRun, Run } from '../context';
import { checkPlaceFor } from '../references';
import type { Look } from './round';

/** Undefined unless the branch has been merged. Commits that came too late for the merge get a branch of their own. */
export async function finishMerged(
  prdRun: PrdRun<Run>,
  { branch, base, pull, pushed }: Look,
): Promise<RunEnding | undefined> {
  const { run, name, target, prdFiles, checks } = prdRun;
  const {
    project: { root },
    journal,
  } = run;
  const finished = await finishedBranch(run, branch);
  const tip = await target.tip();
  const head = pull
    ? pull.state === 'MERGED' && pull.headRefOid
    : !finished && base?.isRemote && (await mergedPart(root, { from: base.commit, to: tip }, pushed));
  const into = finished?.into ?? (head ? base : undefined);
  if (!into) return undefined;
  const baseName = finished?.base ?? pull?.baseRefName ?? (await baseOf(run, branch)) ?? into.name;
  if (journal.state.prds.get(name)?.merge?.branch !== branch)
    journal.append({
      type: 'merged',
      prd: name,
      branch,
      into: baseName,
      commit: pull?.mergeCommit?.oid ?? into.commit,
    });
  const current = await currentBranch(root);
  // Work that was built on the base itself is there a second time, and would conflict with its own squash.
  const local = await branchTip(root, baseName);
  const isTwice =
    local && !(await isAncestor(root, local, into.commit)) && (await isAncestor(root, local, tip));
  const steps = [
    current !== baseName && `git switch ${baseName}`,
    into.isRemote &&
      (isTwice ? `git reset --keep ${into.name}` : `git pull --no-rebase ${into.name.replace('/', ' ')}`),
  ].filter(Boolean);
  const message = `${branch} is merged into ${baseName}, so it is finished.${steps.length > 0 ? ` To go on from there: ${steps.join(' && ')}` : ''}`;
  if (finished || !head) return { outcome: 'complete', message };

  const [from = tip] = await mergeBases(root, tip, head);
  const result = await run.worktrees.withSlot(async (slot) => {
    const place = await checkPlaceFor(prdRun, slot);
    return inStep(run, name, 'Moving the commits that came after the merge', (log) =>
      replay({ session: run, slot, prdFiles }, { from, to: tip }, into.commit, async (commit) => {
        await place.checkOut(commit, { log });
        return (await checks.run(run, place.worktree, log, { story: { checks: [] } })).failure?.reason;
      }),
    );
  });
  if ('obstacle' in result)
    return {
      outcome: 'unfinished',
      message: `${branch} is merged into ${baseName}, but without its newest commits, which stay on it. ${result.obstacle}`,
    };
  if (result.commit === into.commit) return { outcome: 'complete', message };
  const next = await freeBranch(root, branch.replace(/-\d+$/, ''), await pushedBranches(root));
  await moveBranch(root, next, '', into.commit, CREATED_FROM + baseName);
  await moveBranch(root, next, into.commit, result.commit, 'commit: after the merge');
  if (target instanceof TargetBranch) target.name = next;
  return {
    outcome: 'unfinished',
    message: `${branch} is merged into ${baseName}, but without its newest commits. They are on ${next} now, which needs a pull request of its own.`,
  };
}

/** Without a host to ask: the commit up to which the branch has been squashed or rebased into `from`. */
async function mergedPart(
  root: string,
  work: Range,
  pushed: string | undefined,
): Promise<string | undefined> {
  for (const commit of await latestCommits(root, work))
    if ((pushed ?? commit) === commit && (await mergedAt(root, commit, work.from))) return commit;
  return undefined;
}

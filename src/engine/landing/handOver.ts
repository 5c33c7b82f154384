import { listed } from '../../base/text';
import { git, unlessRefused } from '../../git/git';
import { headOf, isAncestor } from '../../git/history';
import { operationInProgress } from '../../git/operations';
import { readStatus, uncommittedPaths } from '../../git/status';
import type { Repository } from '../session/session';
import { notice } from '../store/journal';
import type { PrdFiles } from './prdFiles';
import type { Target } from './target';

/**
 * An uncommitted PRD would block `git switch`, `git merge` and `git pull` once a branch has its own version.
 * So when a run leaves its work on another branch, the user's copy gets the ticks and is staged as that branch has it.
 */
export async function handOverPrd(session: Repository, prdFiles: PrdFiles, target: Target): Promise<void> {
  const {
    project: { root },
    checkout,
  } = session;
  if ((await target.isCheckedOut()) || (await operationInProgress(checkout))) return;
  const range = { from: await headOf(root), to: await target.tip() };
  const uncommitted = uncommittedPaths(await readStatus(root));
  const files = (await prdFiles.changedIn(range)).filter(({ path }) => uncommitted.includes(path));
  const paths = files.map(({ path }) => path);
  if (paths.length === 0 || (await isAncestor(root, range.to, range.from))) return;
  const { branch = '' } = target;
  await prdFiles.bringHome(files);
  if (
    (await unlessRefused(git(root, ['--literal-pathspecs', 'reset', '-q', range.to, '--', ...paths]))) !==
    undefined
  )
    notice(
      session,
      `Ralph has staged ${listed(paths)} as ${branch} has it, so that "git switch ${branch}" and "git merge --autostash ${branch}" work.`,
    );
}

import { freeBranch } from '../../../git/branches';
import { git } from '../../../git/git';
import { isAncestor } from '../../../git/history';
import { withoutTicks } from '../../../prd/write';
import { relativePath, writeText } from '../../../workspace/files';
import type { PrdFile } from '../../../workspace/prdFile';
import { waitingBranch } from '../../branches/base';
import { storyViews } from '../../present/stories';
import { notice, type ProjectContext } from '../../store/journal';

/** Sets a PRD's unmerged branch aside, so that its stories are built again on top of the current commit. */
export async function startAfresh(context: ProjectContext, { path, prd }: PrdFile): Promise<void> {
  const {
    project: { root },
    journal,
  } = context;
  const name = relativePath(root, path);
  const branch = await waitingBranch(context, name);
  if (!branch) return;
  const aside = await freeBranch(root, `${branch}-earlier`);
  await git(root, ['branch', '--move', branch, aside]);
  notice({ journal }, `The earlier work on ${name} stays on ${aside}.`);
  const ticked = [];
  for (const { story, ref, record } of storyViews(name, prd, journal)) {
    const commit = record?.landed.at(-1)?.commit;
    if (!commit || (await isAncestor(root, commit, 'HEAD'))) continue;
    journal.append({ type: 'storyReverted', ...ref });
    if (story.done) ticked.push(story);
  }
  // A PRD that git ignores has its ticks here, and not on the branch.
  if (ticked.length > 0) writeText(path, withoutTicks(prd, ticked));
}

import { freeBranch } from '../../../git/branches';
import { git } from '../../../git/git';
import { isAncestor } from '../../../git/history';
import { withoutTicks } from '../../../prd/write';
import { relativePath, writeText } from '../../../workspace/files';
import type { PrdFile } from '../../../workspace/prdFile';
import { storyViews } from '../../present/stories';
import { type Journal, notice } from '../../store/journal';
import { waitingBranch } from './plan';

/** Sets a PRD's unmerged branch aside, so that its stories are built again on top of the current commit. */
export async function startAfresh(root: string, journal: Journal, { path, prd }: PrdFile): Promise<void> {
  const name = relativePath(root, path);
  const branch = await waitingBranch(root, journal, name);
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

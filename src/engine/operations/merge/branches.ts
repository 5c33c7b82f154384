import { branchTip } from '../../../git/branches';
import { isAncestor } from '../../../git/history';
import { relativePath } from '../../../workspace/files';
import type { PrdFile } from '../../../workspace/prdFile';
import type { Project } from '../../../workspace/project';
import { storyViews } from '../../present/stories';
import { waitingBranch } from '../../run/start/plan';
import type { Journal } from '../../store/journal';

/** A PRD whose branch has commits that the person's branch lacks. */
export interface Mergeable {
  file: PrdFile;
  name: string;
  branch: string;
  /** Why it is not finished, if it is not. */
  unfinished?: string;
  /** The branch holds a commit that no person has approved yet. */
  awaitsReview: boolean;
}

export async function mergeable(
  { root }: Project,
  journal: Journal,
  files: readonly PrdFile[],
): Promise<Mergeable[]> {
  const found: Mergeable[] = [];
  for (const file of files) {
    const name = relativePath(root, file.path);
    const waiting = await waitingBranch(root, journal, name);
    const branch = waiting ?? file.prd.branch?.value;
    const tip = branch && (await branchTip(root, branch));
    if (!tip || (await isAncestor(root, tip, 'HEAD'))) continue;
    const views = storyViews(name, file.prd, journal);
    // After a run in place, the ticks are on that branch and the journal does not call it unmerged.
    const open = views.filter(
      ({ state, record }) => state !== 'done' && state !== 'skipped' && record?.state !== 'done',
    );
    const isRejected = journal.state.prds.get(name)?.finalReview?.approved === false;
    const unfinished = open[0]
      ? `${open[0].story.id} is ${open[0].state}`
      : isRejected
        ? 'its final review does not approve'
        : undefined;
    found.push({
      file,
      name,
      branch,
      unfinished,
      awaitsReview: open.some(({ record }) => record?.landed.length),
    });
  }
  return found;
}

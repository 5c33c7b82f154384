import { git, unlessRefused } from '../../git/git';
import { stampOf } from '../../git/workingFiles';
import { relativePath } from '../../workspace/files';
import type { PrdFile } from '../../workspace/prdFile';
import { hashOf } from '../../workspace/userState';
import type { Journal, ProjectContext } from '../store/journal';
import { waitingBranch } from './base';
import { followPrds } from './followPrds';
import { findPlaces } from './places';

/** The journal says what happened. What is true now is read from git, here. */
const lastSeen = new WeakMap<Journal, string>();

/** Brings what the views say of these PRDs in line with git. Returns whether that may have changed. */
export async function readGit(context: ProjectContext, files: readonly PrdFile[]): Promise<boolean> {
  const { project, journal } = context;
  const { root } = project;
  const isIdle = !journal.isLive && (journal.isLockedHere || !journal.lockOwner);
  if (isIdle) followPrds(context, files);
  const built = files.filter(({ path }) => journal.state.prds.get(relativePath(root, path)));
  const refs = built.length > 0 && (await unlessRefused(git(root, ['show-ref', '--head'])));
  if (!refs) return false;
  const seen = (): string =>
    hashOf([refs, stampOf('', journal.path), ...built.map(({ prd }) => prd.text)].join());
  if (lastSeen.get(journal) === seen()) return false;

  for (const file of built) {
    const prd = relativePath(root, file.path);
    const { awaitsMerge, branch } = journal.state.prds.get(prd) ?? {};
    if (isIdle && awaitsMerge && branch && !(await waitingBranch(context, prd)))
      journal.append({ type: 'branchChanged', prd, branch, unmerged: false });
  }
  const before = seen();
  for (const file of built)
    for (const [commit, place] of await findPlaces(context, file)) journal.places.set(commit, place);
  lastSeen.set(journal, before);
  return true;
}

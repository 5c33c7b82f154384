import { RalphError } from '../../../base/errors';
import { listed } from '../../../base/text';
import { branchTip } from '../../../git/branches';
import { assertNoOperation } from '../../../git/checkout';
import { git } from '../../../git/git';
import { isAncestor } from '../../../git/history';
import { beginMerge, unmergedPaths } from '../../../git/merge';
import { nulSplit } from '../../../git/paths';
import { readStatus } from '../../../git/status';
import { changesIn } from '../../../git/trees';
import { relativePath } from '../../../workspace/files';
import type { PrdFile } from '../../../workspace/prdFile';
import { refOf } from '../../landing/advanceBranch';
import { storyViews } from '../../present/stories';
import type { FileChange, Mergeable } from '../../protocol/results';
import { isBuilt } from '../../protocol/storyRecord';
import { waitingBranch } from '../../run/start/plan';
import type { ProjectContext } from '../../store/journal';

/** Records it where the user has merged work with git, which no tick may show. */
export async function noticeMerges(
  { project, journal }: ProjectContext,
  prds: readonly string[],
): Promise<void> {
  for (const prd of prds) {
    const { unmerged, branch } = journal.state.prds.get(prd) ?? {};
    if (unmerged?.length && branch && !journal.isLive && !(await waitingBranch(project.root, journal, prd)))
      journal.append({ type: 'branchChanged', prd, branch, unmerged: false });
  }
}

export async function mergeable(context: ProjectContext, files: readonly PrdFile[]): Promise<Mergeable[]> {
  const {
    project: { root },
    journal,
  } = context;
  journal.assertInRepository();
  await noticeMerges(
    context,
    files.map(({ path }) => relativePath(root, path)),
  );
  const found: Mergeable[] = [];
  for (const file of files) {
    const name = relativePath(root, file.path);
    const waiting = await waitingBranch(root, journal, name);
    const branch = waiting ?? file.prd.branch?.value;
    const tip = branch && (await branchTip(root, branch));
    const record = journal.state.prds.get(name);

    if (!tip || (await isAncestor(root, tip, 'HEAD'))) continue;
    const views = storyViews(name, file.prd, journal);
    // After a run in place, the ticks are on that branch and the journal does not call it unmerged.
    const open = views.filter(
      ({ state, record }) => state !== 'done' && state !== 'skipped' && !isBuilt(record),
    );
    const { finalReview, finalChecks } = record ?? {};
    const unfinished = open[0]
      ? `${open[0].story.id} is ${open[0].state}`
      : finalChecks?.failure
        ? 'a final check fails'
        : finalReview?.approved === false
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

/** What the branch would bring in. */
export async function branchChanges(
  { project: { root } }: ProjectContext,
  branch: string,
): Promise<FileChange[]> {
  const to = await git(root, ['rev-parse', `refs/heads/${branch}`]);
  const range = { from: await git(root, ['merge-base', 'HEAD', to]), to };
  return (await changesIn(root, range)).map((change) => ({ ...change, ...range }));
}

/** Begins the merge in the user's checkout, for them to finish. Returns the files that conflict. */
export async function beginManualMerge(context: ProjectContext, branch: string): Promise<string[]> {
  assertNoOperation(context.journal.checkout);
  const { root } = context.project;
  const { staged, unstaged } = await readStatus(root);
  const incoming = new Set((await branchChanges(context, branch)).map(({ path }) => path));
  // A PRD that is staged as the branch has it comes back with the merge.
  const differing = new Set(
    nulSplit(await git(root, ['diff-index', '--name-only', '-z', refOf(branch), '--'])),
  );
  const edited = [
    ...new Set([...staged, ...unstaged.filter(({ path }) => incoming.has(path))].map(({ path }) => path)),
  ];
  const inTheWay = edited.filter((path) => differing.has(path) || !incoming.has(path));
  if (inTheWay.length > 0)
    throw new RalphError(
      `Git cannot merge ${branch} while you have uncommitted changes to ${listed(inTheWay)}. Commit or stash them first.`,
    );
  if (edited.length > 0)
    await git(root, [
      '--literal-pathspecs',
      'restore',
      '--source=HEAD',
      '--staged',
      '--worktree',
      '--',
      ...edited,
    ]);
  await beginMerge(root, branch);
  return unmergedPaths(root);
}

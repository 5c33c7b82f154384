import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { RalphError } from '../../../base/errors';
import { listed } from '../../../base/text';
import { branchTip } from '../../../git/branches';
import { git } from '../../../git/git';
import { fileAt } from '../../../git/history';
import { beginMerge, unmergedPaths } from '../../../git/merge';
import { mergedAt } from '../../../git/merged';
import { nulSplit } from '../../../git/paths';
import { readStatus } from '../../../git/status';
import { changesIn } from '../../../git/trees';
import { relativePath } from '../../../workspace/files';
import { type PrdFile, prdFrom } from '../../../workspace/prdFile';
import { finishedBranch, isLongLived, namedBranch, waitingBranch } from '../../branches/base';
import { readGit } from '../../branches/readGit';
import { refOf } from '../../landing/advanceBranch';
import { storyViews } from '../../present/stories';
import type { FileChange, Mergeable } from '../../protocol/results';
import { isBuilt } from '../../protocol/storyRecord';
import type { ProjectContext } from '../../store/journal';
import { assertNoOperation } from '../../../git/operations';

export async function mergeable(
  context: ProjectContext,
  files: readonly PrdFile[],
  withMissing = false,
): Promise<Mergeable[]> {
  const {
    project: { root },
    journal,
  } = context;
  journal.assertInRepository();
  await readGit(context, files);
  const found: Mergeable[] = [];
  for (const file of [...files, ...(withMissing ? await prdsOnlyOnBranches(context) : [])]) {
    const name = relativePath(root, file.path);
    const waiting = await waitingBranch(context, name);
    const branch = waiting ?? namedBranch(journal, name, file.prd);
    const tip = branch && (await branchTip(root, branch));
    const record = journal.state.prds.get(name);

    if (!tip || (await mergedAt(root, tip, 'HEAD')) || (await finishedBranch(context, branch))) continue;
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

/** A PRD that was first committed with a story goes when the user switches away from its branch. */
async function prdsOnlyOnBranches({ project: { root }, journal }: ProjectContext): Promise<PrdFile[]> {
  const files: PrdFile[] = [];
  for (const { prd, branch, settings } of journal.state.prds.values()) {
    const path = resolve(root, prd);
    const bytes =
      branch &&
      !existsSync(path) &&
      !(await isLongLived({ journal }, branch)) &&
      (await fileAt(root, refOf(branch), prd));
    if (bytes) files.push({ path, prd: prdFrom(prd, bytes, settings) });
  }
  return files;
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
  await assertNoOperation(context.journal.checkout);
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

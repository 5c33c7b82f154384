import { messageOf, RalphError } from '../../base/errors';
import { plainText } from '../../base/terminalText';
import { kebabCase, oneLine, shorten } from '../../base/text';
import { branchTip, freeBranch, moveBranch } from '../../git/branches';
import { git } from '../../git/git';
import { isAncestor, resolveCommit } from '../../git/history';
import {
  defaultBranch,
  fetchBranch,
  pushCommit,
  pushedBranches,
  pushRemote,
  trackingRef,
} from '../../git/remotes';
import { findGh, gh } from '../../github/gh';
import { findPull, type Pull, writeDescription } from '../../github/pullRequest';
import type { GitHubRepository } from '../../github/repository';
import { withoutClosingWords } from '../../prd/issues';
import { readConfig } from '../../workspace/config';
import { relativePath } from '../../workspace/files';
import { featureName, type PrdFile } from '../../workspace/prdFile';
import { baseOf, CREATED_FROM, finishedBranch, pullRequestOn } from '../branches/base';
import { readGit } from '../branches/readGit';
import { prdView } from '../present/prdView';
import type { PullRequest, PullRequestChoices } from '../protocol/results';
import type { ProjectContext } from '../store/journal';
import { newDescription, updatedDescription } from './description';
import { fetchBase, findHost, isShared, notePull, pullOf } from './host';
import { attachPictures } from './pictures';

/** Pushes a PRD's branch, and opens its pull request. */
/** Finds what would be pushed, and changes nothing. */
export async function draftPullRequest(
  context: ProjectContext,
  file: PrdFile,
  choices: PullRequestChoices = {},
): Promise<PullRequest> {
  const { project, journal } = context;
  const { root } = project;
  const prd = relativePath(root, file.path);
  await readGit(context, [file]);
  const record = journal.state.prds.get(prd);
  const built = record?.branch;
  const tip = built && (await branchTip(root, built));
  if (!tip || !prdView(prd, file.prd, journal).stories.some((view) => view.record?.landed.length))
    throw new RalphError(`Ralph has no branch with a story of ${prd} here. Run it first.`);

  const config = readConfig(project).pullRequest;
  const remote = await pushRemote(journal.checkout, built);
  const pushed = remote && (await resolveCommit(root, trackingRef(remote, built)));
  const began = await baseOf(context, built);
  const isOpen = record.pullRequest?.state === 'open' && record.pullRequest.branch === built;
  const needsOwn = !isOpen && (await isShared(context, file, built, pushed, choices.base ?? began));
  const own = `ralph/${kebabCase(file.prd.title ?? '') || featureName(file)}`;
  // After a push that failed, the branch is there already.
  const made = needsOwn && (await branchTip(root, own));
  const isOurs = made && !pullRequestOn(journal, own) && (await isAncestor(root, made, tip));
  const branch = !needsOwn ? built : isOurs ? own : await freeBranch(root, own, await pushedBranches(root));
  return {
    prd,
    remote: remote?.name ?? 'origin',
    branch,
    madeFrom: needsOwn ? built : undefined,
    base: choices.base ?? config.base ?? (needsOwn ? built : began),
    isDraft: choices.isDraft ?? config.draft,
    title: shorten(oneLine(plainText(choices.title ?? withoutClosingWords(file.prd.title ?? branch))), 200),
    body: await newDescription(context, prd, file.prd, tip),
  };
}

/** Returns the pull request's address. One that is open already is brought up to date. */
export async function openPullRequest(
  context: ProjectContext,
  file: PrdFile,
  draft: PullRequest,
  signal: AbortSignal,
): Promise<string> {
  const {
    project: { root },
    journal,
  } = context;
  const { prd, branch, madeFrom, base, title, body, isDraft } = draft;
  findGh();
  const host = await findHost(context, branch, signal);
  const { remote, repository, owner } = host;
  const theirs = await fetchBranch(root, remote, branch);
  const hasBase = base === undefined || (await fetchBase(context, base)) !== undefined;
  if (!hasBase && (await defaultBranch(journal.checkout)) !== base)
    throw new RalphError(
      `The work began on ${base}, which has not been pushed. Push that, or name another branch with --base.`,
    );
  const pull = madeFrom ? undefined : await pullOf(context, host, prd, branch);
  if (pull?.state === 'MERGED' || (!madeFrom && (await finishedBranch(context, branch))?.into.isRemote))
    throw new RalphError(`${branch} has been merged already, so Ralph does not push it again.`, {
      code: 'needs-sync',
    });

  const tip = await git(root, ['rev-parse', '--verify', `refs/heads/${madeFrom ?? branch}`]);
  if (madeFrom)
    await moveBranch(
      root,
      branch,
      (await branchTip(root, branch)) ?? '',
      tip,
      CREATED_FROM + (base ?? madeFrom),
    );
  if (!theirs || !(await isAncestor(root, tip, theirs))) {
    if (theirs && !(await isAncestor(root, theirs, tip)))
      throw new RalphError(
        `${branch} has commits on ${remote.name} that it lacks here, so nothing was pushed.`,
        { code: 'needs-sync' },
      );
    await pushCommit(journal.checkout, remote, branch, tip);
  }
  if (repository && pull?.state === 'OPEN') {
    await updateDescription(context, repository, pull, file);
    await attachPictures(context, pull.url, file, signal);
    return pull.url;
  }

  const head =
    repository && owner?.toLowerCase() !== repository.owner.toLowerCase()
      ? `${owner ?? ''}:${branch}`
      : branch;
  const args = [
    ...['pr', 'create', `--head=${head}`, `--title=${title}`, '--body-file', '-'],
    ...(base === undefined || !hasBase ? [] : [`--base=${base}`]),
    ...(repository ? [`--repo=${repository.view.url}`] : []),
    ...(isDraft ? ['--draft'] : []),
  ];
  const stdout = await gh(args, `${branch} is pushed, but gh made no pull request`, {
    cwd: root,
    input: body,
    signal,
  }).catch((error: unknown) => {
    const open = /already exists:\s+(https:\S+\d)/.exec(messageOf(error))?.[1];
    if (!open) throw error;
    return open;
  });
  // The PRD's later work belongs in the pull request too.
  if (madeFrom) journal.append({ type: 'branchChanged', prd, branch, unmerged: false });
  const opened = repository && owner !== undefined && (await findPull(repository, owner, branch));
  if (opened) notePull(context, prd, branch, opened, isDraft ? 'you to mark it ready' : 'a review');
  if (opened) await attachPictures(context, opened.url, file, signal);
  return stdout.trim().split('\n').at(-1) ?? '';
}

export async function updateDescription(
  context: ProjectContext,
  repository: GitHubRepository,
  pull: Pull,
  { path, prd }: PrdFile,
): Promise<void> {
  const body = await updatedDescription(context, relativePath(context.project.root, path), prd, pull.body);
  if (body !== undefined) await writeDescription(repository, pull, body);
}

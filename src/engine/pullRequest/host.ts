import { hasProblem, RalphError } from '../../base/errors';
import { currentBranch } from '../../git/branches';
import { git, unlessRefused, withStoppableGit } from '../../git/git';
import { isAncestor, resolveCommit } from '../../git/history';
import { baseRemote, fetchBranch, pushRemote, type Remote, remotesOf, trackingRef } from '../../git/remotes';
import { findPull, type Pull } from '../../github/pullRequest';
import { GitHubRepository, mayWrite, slugOf } from '../../github/repository';
import type { PrdFile } from '../../workspace/prdFile';
import { findOnPath } from '../../workspace/programs';
import { baseOf, finishedBranch, isLongLived, tipsOf } from '../branches/base';
import type { Journal, ProjectContext } from '../store/journal';

/** Where a branch is pushed, and the pull request that it has there. */
export interface Host {
  remote: Remote;
  /** Absent without gh, or on another host than GitHub. */
  repository?: GitHubRepository;
  /** The owner of the repository that the branch is pushed to. */
  owner?: string;
  /** Why there is no repository. */
  lack?: string;
}

export async function findRemote({ checkout }: Journal, branch: string): Promise<Remote> {
  const remote = await pushRemote(checkout, branch);
  if (remote) return remote;
  throw new RalphError('This repository has no remote to push to. Add one with "git remote add origin".');
}

export async function findHost(
  { project, journal }: ProjectContext,
  branch: string,
  signal?: AbortSignal,
): Promise<Host> {
  const usual = await findRemote(journal, branch);
  if (!findOnPath('gh')) return { remote: usual, lack: 'The GitHub CLI is not installed' };
  const isOnDisk =
    (await remotesOf(journal.checkout)).every(({ url }) => !slugOf(url)) && !process.env.GH_REPO;
  const repository = await GitHubRepository.find({ cwd: project.root, signal }).catch((error: unknown) => {
    if (!(error instanceof RalphError && (isOnDisk || hasProblem(error, 'not-github')))) throw error;
    return undefined;
  });
  if (!repository) return { remote: usual, lack: 'gh finds no GitHub repository among the remotes' };
  // Somebody who may not write to the repository pushes to their fork.
  const isFork = ({ url }: Remote): boolean => (slugOf(url) ?? repository.slug) !== repository.slug;
  const forks = (await remotesOf(journal.checkout)).filter(isFork);
  const isReadOnly = !!repository.view.viewerPermission && !mayWrite(repository.view.viewerPermission);
  const remote = (isReadOnly && !isFork(usual) && forks.length === 1 && forks[0]) || usual;
  return { remote, repository, owner: slugOf(remote.url)?.split('/')[0] ?? repository.owner };
}

/** Fetches the base from where pull requests are merged. Undefined if that remote has no such branch. */
export async function fetchBase(
  { project, journal }: ProjectContext,
  base: string,
): Promise<string | undefined> {
  const remote = await baseRemote(journal.checkout, base);
  return remote && fetchBranch(project.root, remote, base);
}

/** Undefined also for a finished one from an earlier branch of this name. The journal learns how it stands. */
export async function pullOf(
  context: ProjectContext,
  { repository, owner }: Host,
  prd: string,
  branch: string,
): Promise<Pull | undefined> {
  const pull = repository && owner !== undefined ? await findPull(repository, owner, branch) : undefined;
  if (!pull) return undefined;
  const known = context.journal.state.prds.get(prd)?.pullRequest;
  const isKnown = known?.url === pull.url && known.state === 'open';
  if (pull.state !== 'OPEN' && !isKnown && !(await isOfThisBranch(context.project.root, pull, branch)))
    return undefined;
  notePull(context, prd, branch, pull, known?.url === pull.url ? known.waitsFor : undefined);
  return pull;
}

async function isOfThisBranch(
  root: string,
  { headRefOid, mergeCommit }: Pull,
  branch: string,
): Promise<boolean> {
  const ref = `refs/heads/${branch}`;
  if (await isAncestor(root, ref, headRefOid)) return true;
  if (mergeCommit && (await isAncestor(root, mergeCommit.oid, ref))) return false;
  return isAncestor(root, headRefOid, ref);
}

export function notePull(
  { journal }: ProjectContext,
  prd: string,
  branch: string,
  pull: Pull,
  waitsFor?: string,
): void {
  const { url, number, baseRefName: base, headRefOid: head, mergeCommit } = pull;
  const state = ({ OPEN: 'open', MERGED: 'merged', CLOSED: 'closed' } as const)[pull.state];
  const pullRequest = {
    url,
    number,
    branch,
    base,
    state,
    head,
    merge: mergeCommit?.oid,
    waitsFor: state === 'open' ? waitsFor : undefined,
  };
  if (JSON.stringify(pullRequest) !== JSON.stringify(journal.state.prds.get(prd)?.pullRequest))
    journal.append({ type: 'pullRequestChanged', prd, pullRequest });
}

/** Whether others work on it too, so that Ralph does not push to it unasked. */
export async function isShared(
  context: ProjectContext,
  file: PrdFile,
  branch: string,
  pushed: string | undefined,
  base: string | undefined,
): Promise<boolean> {
  const { root } = context.project;
  if (branch === base || (await isLongLived(context, branch))) return true;
  if (
    !pushed ||
    branch.startsWith('ralph/') ||
    branch.replace(/-\d+$/, '') === file.prd.branch?.value.replace(/-\d+$/, '')
  )
    return false;
  const tips = base === undefined ? [] : await tipsOf(context, base);
  const authors = await git(root, [
    'log',
    '--format=%ae',
    pushed,
    ...tips.map(({ commit }) => `^${commit}`),
    '--',
  ]);
  const own = await unlessRefused(git(root, ['var', 'GIT_AUTHOR_IDENT']));
  return authors
    .split('\n')
    .some((author) => author && !own?.toLowerCase().includes(`<${author.toLowerCase()}>`));
}

const FETCH_PATIENCE_MS = 15_000;

/** Before a run: a branch that has been pushed may have been merged since, or have others' commits. */
export async function refreshPushedBranches(
  context: ProjectContext,
  prds: readonly string[],
  signal: AbortSignal,
): Promise<string[]> {
  const {
    project: { root },
    journal,
  } = context;
  const current = await currentBranch(root);
  const failures: string[] = [];
  for (const { prd, branch, pullRequest } of journal.state.prds.values()) {
    if (!branch || (!prds.includes(prd) && branch !== current) || (await isLongLived(context, branch)))
      continue;
    const remote = await pushRemote(journal.checkout, branch);
    if (
      !remote ||
      !(await resolveCommit(root, trackingRef(remote, branch))) ||
      (await finishedBranch(context, branch))
    )
      continue;
    const patience = AbortSignal.any([signal, AbortSignal.timeout(FETCH_PATIENCE_MS)]);
    try {
      await withStoppableGit({ signal: patience }, async () => {
        await fetchBranch(root, remote, branch);
        const base = await baseOf(context, branch);
        if (base !== undefined) await fetchBase(context, base);
        if (pullRequest?.state === 'open')
          await pullOf(context, await findHost(context, branch, patience), prd, branch);
      });
    } catch (error) {
      signal.throwIfAborted();
      if (!(error instanceof RalphError) && !patience.aborted) throw error;
      failures.push(
        `Ralph cannot tell what has become of ${branch} on ${remote.name}, and goes on with it as it is here.`,
      );
    }
  }
  return failures;
}

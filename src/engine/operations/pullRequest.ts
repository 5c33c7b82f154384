import { messageOf, RalphError } from '../../base/errors';
import { kebabCase, oneLine, shorten } from '../../base/text';
import { branchTip, freeBranch } from '../../git/branches';
import { git, unlessRefused } from '../../git/git';
import { isAncestor } from '../../git/history';
import { pushBranch } from '../../git/porcelain';
import { closingLines, withoutClosingWords } from '../../prd/issues';
import { findGh, gh } from '../../process/gh';
import { relativePath } from '../../workspace/files';
import { featureName, type PrdFile } from '../../workspace/prdFile';
import { pullRequestReport } from '../present/report/report';
import { storyViews } from '../present/stories';
import type { PullRequest } from '../protocol/results';
import type { ProjectContext } from '../store/journal';

// GitHub refuses a body of over 65,536 characters.
const LONGEST_BODY = 60_000;

/** Finds what would be pushed, and pushes nothing. */
export async function draftPullRequest(
  { project, journal }: ProjectContext,
  file: PrdFile,
): Promise<PullRequest> {
  const { root } = project;
  const prd = relativePath(root, file.path);
  const branch = journal.state.prds.get(prd)?.branch;
  if (!branch)
    throw new RalphError(`Ralph has not built any story of ${prd} on a branch here. Run it first.`);
  findGh();
  const remotes = (await git(root, ['remote'])).split('\n').filter(Boolean);
  const remote = remotes.find((name) => name === 'origin') ?? remotes[0];
  if (!remote)
    throw new RalphError('This repository has no remote to push to. Add one with "git remote add origin".');
  const trunk = await unlessRefused(git(root, ['symbolic-ref', '--short', `refs/remotes/${remote}/HEAD`]));
  const isTrunk = trunk ? trunk === `${remote}/${branch}` : /^(?:main|master)$/.test(branch);
  const own = `ralph/${kebabCase(file.prd.title ?? '') || featureName(file)}`;
  // A second time, the branch that the first has made moves on.
  const made = isTrunk && (await branchTip(root, own));
  const isOurs = made && (await isAncestor(root, made, `refs/heads/${branch}`));
  const isMade = isTrunk && made === (await branchTip(root, branch));
  const head = !isTrunk ? branch : isOurs ? own : await freeBranch(root, own);
  const done = new Set(
    storyViews(prd, file.prd, journal).flatMap(({ story, state }) => (state === 'done' ? story : [])),
  );
  const closing = closingLines(file.prd, (story) => done.has(story)).join('\n');
  const title = shorten(oneLine(file.prd.title ?? head), 120);
  return {
    remote,
    branch: head,
    madeFrom: isTrunk && !isMade ? branch : undefined,
    title,
    body: [
      shorten(
        withoutClosingWords(pullRequestReport({ project, journal }, prd, file.prd)),
        LONGEST_BODY - closing.length,
      ),
      closing,
    ]
      .filter(Boolean)
      .join('\n'),
  };
}

/** Returns the pull request's address. */
export async function openPullRequest(
  { project: { root } }: ProjectContext,
  { remote, branch, madeFrom, title, body }: PullRequest,
): Promise<string> {
  if (madeFrom) await git(root, ['branch', '--force', '--no-track', branch, `refs/heads/${madeFrom}`]);
  await pushBranch(root, remote, branch);
  const args = ['pr', 'create', `--head=${branch}`, `--title=${title}`, '--body-file', '-'];
  const stdout = await gh(args, `${branch} is pushed, but gh made no pull request`, {
    cwd: root,
    input: body,
  }).catch((error: unknown) => {
    // The push has updated the one that is open.
    const open = /already exists:\s+(https:\S+)/.exec(messageOf(error))?.[1];
    if (!open) throw error;
    return open;
  });
  return stdout.trim().split('\n').at(-1) ?? '';
}

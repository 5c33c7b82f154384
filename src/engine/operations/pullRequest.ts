import { execa } from 'execa';
import which from 'which';
import { RalphError } from '../../base/errors';
import { kebabCase, oneLine, shorten } from '../../base/text';
import { branchTip, freeBranch } from '../../git/branches';
import { git, unlessRefused } from '../../git/git';
import { pushBranch } from '../../git/porcelain';
import { relativePath } from '../../workspace/files';
import { featureName, type PrdFile } from '../../workspace/prdFile';
import { reportOf } from '../present/report/report';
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
  if (!branch) throw new RalphError(`Ralph has built nothing of ${prd} on a branch here. Run it first.`);
  if (!which.sync('gh', { nothrow: true }))
    throw new RalphError(
      'A pull request needs the GitHub CLI. Install it from https://cli.github.com, and run "gh auth login".',
    );
  const remotes = (await git(root, ['remote'])).split('\n').filter(Boolean);
  const remote = remotes.find((name) => name === 'origin') ?? remotes[0];
  if (!remote)
    throw new RalphError('This repository has no remote to push to. Add one with "git remote add origin".');
  const trunk = await unlessRefused(git(root, ['symbolic-ref', '--short', `refs/remotes/${remote}/HEAD`]));
  const isTrunk = trunk ? trunk === `${remote}/${branch}` : /^(?:main|master)$/.test(branch);
  const own = `ralph/${kebabCase(file.prd.title ?? '') || featureName(file)}`;
  // A second try finds the branch that the first has made.
  const isMade = isTrunk && (await branchTip(root, own)) === (await branchTip(root, branch));
  const head = isTrunk && !isMade ? await freeBranch(root, own) : isTrunk ? own : branch;
  const title = shorten(oneLine(file.prd.title ?? head), 120);
  return {
    remote,
    branch: head,
    madeFrom: isTrunk && !isMade ? branch : undefined,
    title,
    body: shorten(reportOf(project, journal, { prd }), LONGEST_BODY),
  };
}

/** Returns the pull request's address. */
export async function openPullRequest(
  { project: { root } }: ProjectContext,
  { remote, branch, madeFrom, title, body }: PullRequest,
): Promise<string> {
  if (madeFrom) await git(root, ['branch', '--no-track', branch, `refs/heads/${madeFrom}`]);
  await pushBranch(root, remote, branch);
  const args = ['pr', 'create', `--head=${branch}`, `--title=${title}`, '--body-file', '-'];
  const { failed, stdout, stderr } = await execa('gh', args, { cwd: root, input: body, reject: false });
  if (failed) throw new RalphError(`${branch} is pushed, but gh made no pull request: ${stderr.trim()}`);
  return stdout.trim().split('\n').at(-1) ?? '';
}

import { execa } from 'execa';
import which from 'which';
import { RalphError } from '../../base/errors';
import { oneLine, shorten } from '../../base/text';
import { git, unlessRefused } from '../../git/git';
import { pushBranch } from '../../git/porcelain';
import { relativePath } from '../../workspace/files';
import type { PrdFile } from '../../workspace/prdFile';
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
  if (trunk ? trunk === `${remote}/${branch}` : /^(?:main|master)$/.test(branch)) {
    throw new RalphError(
      `The work is on ${branch}, which Ralph does not push. Put it on a branch of its own, and open the pull request yourself.`,
    );
  }
  const title = shorten(oneLine(file.prd.title ?? branch), 120);
  return { remote, branch, title, body: shorten(reportOf(project, journal, { prd }), LONGEST_BODY) };
}

/** Returns the pull request's address. */
export async function openPullRequest(
  { project: { root } }: ProjectContext,
  { remote, branch, title, body }: PullRequest,
): Promise<string> {
  await pushBranch(root, remote, branch);
  const args = ['pr', 'create', `--head=${branch}`, `--title=${title}`, '--body-file', '-'];
  const { failed, stdout, stderr } = await execa('gh', args, { cwd: root, input: body, reject: false });
  if (failed) throw new RalphError(`${branch} is pushed, but gh made no pull request: ${stderr.trim()}`);
  return stdout.trim().split('\n').at(-1) ?? '';
}

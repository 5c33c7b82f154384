/** Which remote a branch belongs to, and the commands that reach one. */
import { RalphError } from '../base/errors';
import { oneLine, shorten } from '../base/text';
import type { Checkout } from './checkout';
import { readGitConfig } from './config';
import { git, GitError, type GitOptions, unlessRefused } from './git';
import { resolveCommit } from './history';

// The network has failed, or somebody else has pushed just then.
const PASSING = /resolve host|connect|timed out|hung up|error: 5\d\d|fetch first|non-fast-forward/i;

export interface Remote {
  name: string;
  url: string;
}

export async function remotesOf(checkout: Checkout): Promise<Remote[]> {
  const { values } = await readGitConfig(checkout);
  return [...values].flatMap(([key, url]) => {
    const name = /^remote\.(.+)\.url$/.exec(key)?.[1];
    return name ? { name, url: values.get(`remote.${name}.pushurl`) ?? url } : [];
  });
}

async function firstRemote(
  checkout: Checkout,
  names: (values: Map<string, string>) => (string | undefined)[],
): Promise<Remote | undefined> {
  const [remotes, { values }] = await Promise.all([remotesOf(checkout), readGitConfig(checkout)]);
  return (
    [...names(values), 'origin'].flatMap((name) => remotes.find((each) => each.name === name) ?? [])[0] ??
    remotes[0]
  );
}

/** Where a branch of one's own goes. */
export function pushRemote(checkout: Checkout, branch: string): Promise<Remote | undefined> {
  return firstRemote(checkout, (values) => {
    // A branch that was made from `upstream/main` tracks that, and does not belong there.
    const tracksItself = values.get(`branch.${branch}.merge`) === `refs/heads/${branch}`;
    return [
      values.get(`branch.${branch}.pushremote`),
      values.get('remote.pushdefault'),
      tracksItself ? values.get(`branch.${branch}.remote`) : undefined,
    ];
  });
}

/** Where pull requests are merged. In a fork that is `upstream`. */
export function baseRemote(checkout: Checkout, base: string): Promise<Remote | undefined> {
  return firstRemote(checkout, (values) => ['upstream', values.get(`branch.${base}.remote`)]);
}

export function trackingRef({ name }: Remote, branch: string): string {
  return `refs/remotes/${name}/${branch}`;
}

/** The repository's default branch, as far as git knows without asking a remote. */
export async function defaultBranch(checkout: Checkout): Promise<string | undefined> {
  const { root } = checkout;
  const remote = await baseRemote(checkout, '');
  const prefix = remote ? trackingRef(remote, '') : '';
  const head = remote && (await unlessRefused(git(root, ['symbolic-ref', '--quiet', `${prefix}HEAD`])));
  if (head) return head.slice(prefix.length);
  for (const name of ['main', 'master', 'trunk', 'develop'])
    for (const ref of [`refs/heads/${name}`, ...(remote ? [prefix + name] : [])])
      if (await resolveCommit(root, ref)) return name;
  return undefined;
}

async function reach(root: string, failure: string, args: string[], options?: GitOptions): Promise<string> {
  try {
    return await git(root, args, options);
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    const cause = error.output.replace(/^hint:.*/gm, '').replace(/(:\/\/)[^/@\s]*@/g, '$1');
    throw new RalphError(
      `${failure} Git says: ${shorten(oneLine(cause), 600)}`,
      ...(PASSING.test(cause) ? [{ code: 'remote-failed' } as const] : []),
    );
  }
}

/** Returns the branch's tip there, or nothing if the remote has no such branch. */
export async function fetchBranch(root: string, remote: Remote, branch: string): Promise<string | undefined> {
  const failure = `Ralph could not fetch from ${remote.name}. Check your connection and your access, then try again.`;
  const ref = `refs/heads/${branch}`;
  const listing = await reach(root, failure, ['ls-remote', '--', remote.name, ref]);
  const tip = listing
    .split('\n')
    .find((line) => line.endsWith(`\t${ref}`))
    ?.split('\t')[0];
  const tracking = trackingRef(remote, branch);
  if (tip === undefined || tip === (await resolveCommit(root, tracking))) return tip;
  const flags = ['--quiet', '--no-tags', '--no-write-fetch-head', '--no-recurse-submodules'];
  await reach(root, failure, ['fetch', ...flags, '--', remote.name, `+${ref}:${tracking}`]);
  return resolveCommit(root, tracking);
}

/** Never by force. The user's `pre-push` hook runs. */
export async function pushCommit(
  checkout: Checkout,
  remote: Remote,
  branch: string,
  commit: string,
): Promise<void> {
  const { root } = checkout;
  const ref = `refs/heads/${branch}`;
  await reach(
    root,
    `The push of ${branch} to ${remote.name} was refused. Your commits are safe here. Fix the cause, then try again.`,
    ['push', '--quiet', '--no-follow-tags', '--', remote.name, `${commit}:${ref}`],
    { settings: 'as-configured' },
  );
  await git(root, ['update-ref', '-m', 'update by push', trackingRef(remote, branch), commit]);
  if (!(await readGitConfig(checkout)).values.has(`branch.${branch}.merge`))
    await unlessRefused(
      git(root, ['branch', `--set-upstream-to=${trackingRef(remote, branch)}`, '--', branch]),
    );
}

/** The names of the branches that any remote is known to have. */
export async function pushedBranches(root: string): Promise<string[]> {
  return (await git(root, ['for-each-ref', '--format=%(refname:lstrip=3)', 'refs/remotes'])).split('\n');
}

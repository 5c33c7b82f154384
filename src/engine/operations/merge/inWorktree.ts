import { resolve } from 'node:path';
import { oneLine, shorten } from '../../../base/text';
import { type Checkout, operationInProgress } from '../../../git/checkout';
import { isOn, readGitConfig } from '../../../git/config';
import { git, gitBytes, GitError, unlessRefused } from '../../../git/git';
import { unmergedPaths } from '../../../git/merge';
import { readText, writeBytes, writeText } from '../../../workspace/files';
import type { ManagedPaths } from '../../checkout/managedPaths';
import { type RepoSession, runLogged } from '../../checkout/session';
import { withTicks } from '../../isolation/worktrees/prdSync';
import type { Transcript } from '../../store/transcript';

/** Merges without committing, and returns the files that conflict. Ticks and progress entries never do. */
export async function mergeInWorktree(root: string, branch: string, paths: ManagedPaths): Promise<string[]> {
  const flags = ['--ff', '--no-commit', '--no-squash'];
  try {
    await git(root, ['merge', ...flags, `refs/heads/${branch}`]);
    return [];
  } catch (error) {
    const unmerged = await unmergedPaths(root);
    if (!(error instanceof GitError) || unmerged.length === 0) throw error;
    const left: string[] = [];
    for (const path of unmerged) if (!(await settleOwnFile(root, path, paths))) left.push(path);
    return left;
  }
}

async function settleOwnFile(
  root: string,
  path: string,
  { prd, progress, choices }: ManagedPaths,
): Promise<boolean> {
  if (path !== prd && path !== progress) return false;
  const [ours, theirs] = await Promise.all(
    [2, 3].map((stage) => unlessRefused(gitBytes(root, ['cat-file', '--filters', `:${stage}:${path}`]))),
  );
  if (!ours || !theirs) return false;
  const file = resolve(root, path);
  if (path === prd) writeBytes(file, withTicks({ prd, choices }, ours, theirs));
  else writeText(file, (readText(file) ?? '').replace(/^(?:<{7} .*|={7}|>{7} .*)\r?\n/gm, ''));
  await git(root, ['update-index', '--', path]);
  return true;
}

/** Returns why git refused, if it did. A fast-forward needs no commit. */
export async function commitMerge(
  session: RepoSession,
  checkout: Checkout,
  branch: string,
  into: string,
  log: Transcript,
): Promise<string | undefined> {
  if (!operationInProgress(checkout)) return undefined;
  const message = `Merge branch '${branch}' into ${into}`;
  // The sandbox hides the key.
  const signsAfterwards = session.settings.sandbox && isOn(await readGitConfig(checkout), 'commit.gpgsign');
  let refusal = '';
  for (const input of [message, `chore: ${message.toLowerCase()}`]) {
    const { exitCode, output } = await runLogged(session, log, {
      command: ['git', 'commit', '--quiet', '--file=-', ...(signsAfterwards ? ['--no-gpg-sign'] : [])],
      grants: { usesGit: true },
      cwd: checkout.root,
      input,
      env: {},
      sparesDaemons: true,
    });
    if (exitCode === 0 && signsAfterwards)
      await git(checkout.root, ['commit', '--quiet', '--amend', '--no-edit', '--gpg-sign']);
    if (exitCode === 0) return undefined;
    refusal = output;
  }
  return `Git refused the commit. ${shorten(oneLine(refusal), 300)}`;
}

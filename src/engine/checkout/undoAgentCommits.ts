/** Undoes what an agent did to commits and branches, and leaves what the user did. */
import { branchTip, moveBranch } from '../../git/branches';
import { git, unlessRefused } from '../../git/git';
import { changesIn, commitsIn, isAncestor } from '../../git/history';
import { indexStamp } from '../../git/ownIndex';
import { advance, type Difference } from '../../git/snapshot';
import { notice } from '../store/journal';
import { keepChanges, keepCommit } from './keep';
import type { StoryCheckout } from './storyCheckout';
import { acceptSaves, takeBackTicks } from './ticks';

const AGENT_EMAIL = 'agent@ralph.invalid';

/** Marks an agent's commits, and its entries in the reflog. */
export const AGENT_GIT_ENVIRONMENT = {
  GIT_COMMITTER_NAME: 'Agent under Ralph',
  GIT_COMMITTER_EMAIL: AGENT_EMAIL,
};

/**
 * `intact`: HEAD is back in place and the tree holds the work. `rewound`: the agent left the history that
 * it was given, so its tree is no longer work on top of that. `left`: the user moved HEAD elsewhere.
 */
export type History = 'unchanged' | 'intact' | 'rewound' | 'left';

export async function undoAgentCommits(
  checkout: StoryCheckout,
  { head, branch, changes }: Difference,
): Promise<History> {
  const { root, snapshot, record } = checkout;
  const isWhereItWas = head === snapshot.head && branch === snapshot.branch;
  // A commit that has come and gone has touched the index.
  if (isWhereItWas && indexStamp(record.checkout) === snapshot.indexStamp) return 'unchanged';
  const usersTip = (await lastUserCommit(checkout)) ?? snapshot.head;
  if (isWhereItWas && usersTip === head) return 'unchanged';
  const isOnTop = head !== undefined && (await isAncestor(root, usersTip, head));
  const commits = isOnTop ? await commitsIn(root, { from: snapshot.head, to: head }) : [];
  // Nobody else commits in a worktree of Ralph's, also where the agent's environment did not reach git.
  const byUser = record.isWorktree
    ? []
    : commits.filter(({ committerEmail }) => committerEmail !== AGENT_EMAIL);
  const isInPlace = isOnTop && branch === snapshot.branch;
  if (!isInPlace && !record.isWorktree && (await wasMovedByUser(root))) return 'left';

  const isIntact = isInPlace || (isOnTop && byUser.length === 0);
  // An agent's commit beneath the user's stays: folding it would rewrite theirs.
  const base = isInPlace ? (byUser[0]?.id ?? snapshot.head) : usersTip;
  if (base !== head || !isInPlace) {
    const tip = snapshot.branch && (await branchTip(root, snapshot.branch));
    const kept = await keepChanges(
      checkout,
      'backup',
      changes,
      [head, tip].filter((id): id is string => !!id),
    );
    if (snapshot.branch) await git(root, ['symbolic-ref', 'HEAD', `refs/heads/${snapshot.branch}`]);
    await git(root, [
      'update-ref',
      '-m',
      "ralph: fold the agent's commits",
      ...(snapshot.branch ? [] : ['--no-deref']),
      'HEAD',
      base,
    ]);

    if (!isInPlace)
      notice(
        checkout,
        `The agent moved HEAD, and Ralph has put it back. What the agent left is at ${kept.ref}.`,
      );
  }
  if (base !== snapshot.head) await adoptCommits(checkout, base);
  return isIntact ? 'intact' : 'rewound';
}

/** An agent that is kept off the branch on which its story is to land may go and commit there all the same. */
export async function undoAgentCommitsOnTarget(checkout: StoryCheckout, since: string): Promise<void> {
  const { root, record } = checkout;
  if (!record.target) return;
  const commits =
    (await unlessRefused(commitsIn(root, { from: since, to: `refs/heads/${record.target}` }))) ?? [];
  const [top] = commits;
  if (top?.committerEmail !== AGENT_EMAIL) return;
  const ref = await keepCommit(checkout, 'backup', top.id);
  await moveBranch(
    root,
    record.target,
    top.id,
    commits.find(({ committerEmail }) => committerEmail !== AGENT_EMAIL)?.id ?? since,
  );
  notice(
    checkout,
    `The agent committed to ${record.target}. Ralph has taken that back; the commits are at ${ref}.`,
  );
}

async function wasMovedByUser(root: string): Promise<boolean> {
  const mover = await unlessRefused(git(root, ['log', '--walk-reflogs', '-1', '--format=%ge', 'HEAD', '--']));
  return !!mover && mover !== AGENT_EMAIL;
}

/** The last commit that the user made on the story's branch during the attempt, even if the agent dropped it. */
async function lastUserCommit({ root, snapshot, record }: StoryCheckout): Promise<string | undefined> {
  if (record.isWorktree) return undefined;
  const args = [
    'log',
    '--walk-reflogs',
    '-50',
    '--format=%H %ge',
    `refs/heads/${snapshot.branch ?? ''}`,
    '--',
  ];
  const entries = (await unlessRefused(git(root, args)))?.split('\n') ?? [];
  const id = entries.find((entry) => !entry.endsWith(AGENT_EMAIL))?.split(' ')[0];
  return id && (await isAncestor(root, snapshot.head, id)) ? id : undefined;
}

/** What the user has committed is no part of the story's work. */
async function adoptCommits(checkout: StoryCheckout, head: string): Promise<void> {
  const { root, snapshot, managed } = checkout;
  acceptSaves(checkout);
  const commits = await commitsIn(root, { from: snapshot.head, to: head });
  const byUser = commits.filter(({ committerEmail }) => committerEmail !== AGENT_EMAIL);
  const changes = await Promise.all(byUser.map(({ id }) => changesIn(root, { from: `${id}^`, to: id })));
  const paths = new Set(changes.flat().map(({ path }) => path));
  const hasAgentRun = checkout.phase.name !== 'idle';
  await advance(root, snapshot, head, paths);
  await checkout.holdSnapshot();
  for (const path of managed.guarded().filter((guarded) => paths.has(guarded))) {
    // The commit may have swept up a tick of the agent's, or be the agent's own under another name.
    if (hasAgentRun && takeBackTicks(checkout, managed.expected(path), path))
      checkout.record.hasCommittedTick = true;
    managed.accept(path, managed.current(path));
  }
  checkout.save();
  if (byUser.length < commits.length)
    notice(checkout, 'You committed on top of a commit by the agent, so Ralph has left both as they are.');
}

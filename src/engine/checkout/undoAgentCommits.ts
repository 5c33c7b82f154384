/** Undoes what an agent did to commits and branches, and leaves what a person did. */
import { branchTip, moveBranch } from '../../git/branches';
import { git, unlessRefused } from '../../git/git';
import { changesIn, commitsIn, isAncestor } from '../../git/history';
import { advance, type Difference, resetIndex } from '../../git/snapshot';
import { notice } from '../store/journal';
import type { Bench } from './storyCheckout';

const AGENT_EMAIL = 'agent@ralph.invalid';

/** Marks an agent's commits, and its entries in the reflog. */
export const AGENT_GIT_ENVIRONMENT = {
  GIT_COMMITTER_NAME: 'Agent under Ralph',
  GIT_COMMITTER_EMAIL: AGENT_EMAIL,
};

/**
 * `intact`: HEAD is back in place and the tree holds the work. `rewound`: the agent left the history that
 * it was given, so its tree is no longer work on top of that. `left`: a person moved HEAD elsewhere.
 */
export type History = 'intact' | 'rewound' | 'left';

export async function reclaimHistory(bench: Bench, { head, branch, changes }: Difference): Promise<History> {
  const { root, snapshot } = bench;
  if (head === snapshot.head && branch === snapshot.branch) return 'intact';
  const isOnTop = head !== undefined && (await isAncestor(root, snapshot.head, head));
  const commits = isOnTop ? await commitsIn(root, { from: snapshot.head, to: head }) : [];
  const personal = commits.filter(({ committerEmail }) => committerEmail !== AGENT_EMAIL);
  const isInPlace = isOnTop && branch === snapshot.branch;
  if (!isInPlace && !bench.record.isWorktree && (await wasMovedByPerson(root))) return 'left';

  const isIntact = isInPlace || (isOnTop && personal.length === 0);
  // An agent's commit beneath a person's stays: folding it would rewrite theirs.
  const base = (isInPlace ? personal[0]?.id : await personsTip(bench)) ?? snapshot.head;
  if (base !== head || !isInPlace) {
    const tip = snapshot.branch && (await branchTip(root, snapshot.branch));
    const kept = await bench.keep(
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
    await resetIndex(root, []);
    if (!isInPlace)
      notice(
        bench,
        `The agent moved HEAD, and Ralph has put it back. What the agent left is at ${kept.ref}.`,
      );
  }
  if (base !== snapshot.head) await adoptCommits(bench, base);
  return isIntact ? 'intact' : 'rewound';
}

/** An agent that is kept off the branch on which its story is to land may go and commit there all the same. */
export async function reclaimTarget(bench: Bench, since: string): Promise<void> {
  const { root, record } = bench;
  if (!record.target) return;
  const commits =
    (await unlessRefused(commitsIn(root, { from: since, to: `refs/heads/${record.target}` }))) ?? [];
  const [top] = commits;
  if (top?.committerEmail !== AGENT_EMAIL) return;
  const ref = await bench.keepCommit('backup', top.id);
  await moveBranch(
    root,
    record.target,
    top.id,
    commits.find(({ committerEmail }) => committerEmail !== AGENT_EMAIL)?.id ?? since,
  );
  notice(
    bench,
    `The agent committed to ${record.target}. Ralph has taken that back; the commits are at ${ref}.`,
  );
}

async function wasMovedByPerson(root: string): Promise<boolean> {
  const mover = await unlessRefused(
    git(root, ['log', '--walk-reflogs', '-1', '--no-show-signature', '--format=%ge', 'HEAD', '--']),
  );
  return !!mover && mover !== AGENT_EMAIL;
}

/** The last commit that a person made on the story's branch during the attempt, even if the agent dropped it. */
async function personsTip({ root, snapshot }: Bench): Promise<string | undefined> {
  const args = [
    'log',
    '--walk-reflogs',
    '-50',
    '--no-show-signature',
    '--format=%H %ge',
    `refs/heads/${snapshot.branch ?? ''}`,
    '--',
  ];
  const entries = (await unlessRefused(git(root, args)))?.split('\n') ?? [];
  const id = entries.find((entry) => !entry.endsWith(AGENT_EMAIL))?.split(' ')[0];
  return id && (await isAncestor(root, snapshot.head, id)) ? id : undefined;
}

/** What a person has committed is no part of the story's work. */
async function adoptCommits(bench: Bench, head: string): Promise<void> {
  const { root, snapshot, own } = bench;
  const commits = await commitsIn(root, { from: snapshot.head, to: head });
  const personal = commits.filter(({ committerEmail }) => committerEmail !== AGENT_EMAIL);
  const changes = await Promise.all(personal.map(({ id }) => changesIn(root, { from: `${id}^`, to: id })));
  const paths = [...new Set(changes.flat().map(({ path }) => path))];
  await advance(root, snapshot, head, paths);
  for (const path of own.guarded().filter((guarded) => paths.includes(guarded)))
    own.accept(path, own.current(path));
  bench.save();
  if (personal.length < commits.length)
    notice(bench, 'A commit by the agent lies beneath one of yours, so Ralph has left both as they are.');
}

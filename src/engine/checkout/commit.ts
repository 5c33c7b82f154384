/** Commits a candidate with Ralph's records, all or nothing. */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { RalphError } from '../../base/errors';
import { oneLine, shorten } from '../../base/text';
import { mayBeOn } from '../../git/checkout';
import { isOn, readGitConfig } from '../../git/config';
import { git, GitError } from '../../git/git';
import { changesIn, isAncestor, resolveCommit } from '../../git/history';
import { stage, writeTree } from '../../git/indexFile';
import { replaceIndex, stageCommitted, unstage } from '../../git/ownIndex';
import { branchRefOf } from '../../git/snapshot';
import type { Change } from '../../git/status';
import { readText } from '../../workspace/files';
import { notice } from '../store/journal';
import type { Transcript } from '../store/transcript';
import { cleanLanding } from './cleanLanding';
import { messagesFor } from './commitMessage';
import type { CommitRequest, CommitResult } from './commitRequest';
import { CommitHooks } from './gitHooks';
import { clearStaleIndexLock } from './indexLock';
import { keepCommit } from './keep';
import { runPreCommit } from './preCommit';
import type { RepoSession } from './session';
import type { StoryCheckout } from './storyCheckout';
import { committedRecords, type Records, undoRecords, withRecords } from './writeRecords';

/** A `pre-commit` refusal is the story's failure. Any other throws a `RalphError`, because only the user can fix it. */
export async function commitCandidate(
  session: RepoSession,
  checkout: StoryCheckout,
  request: CommitRequest,
  log: Transcript,
): Promise<CommitResult> {
  const { candidate, event, except = new Set() } = request;
  const { root, snapshot, record } = checkout;
  if (snapshot.head !== candidate.parent) return { is: 'stale', cause: 'parent' };
  const hooks = await CommitHooks.of(session, checkout, log);
  const stageAll = async (records: Records): Promise<string> => {
    const index = await candidate.indexToCommit(except);
    await stage(root, index, committedRecords(checkout, records));
    return index;
  };

  let formatted: Records = new Map();
  if (hooks.has('pre-commit')) {
    const result = await runPreCommit(checkout, request, hooks, stageAll);
    if ('is' in result) return result;
    formatted = result;
  }

  const records = new Map([...request.records(), ...formatted]);
  const landed = await withRecords(checkout, event, records, async () => {
    const index = await stageAll(records);
    const made = await makeCommit(session, checkout, request, hooks, index);
    checkout.enter({ name: 'committing', event, records: [...records.keys()], commit: made.id });
    return (await compareAndSwap(checkout, candidate.parent, made)) ? { commit: made.id, index } : undefined;
  });
  if (!landed) return { is: 'stale', cause: 'parent' };

  const { commit, index } = landed;
  // Where the user has staged nothing, the commit's index is theirs, and git need not read the files again.
  const stamp = snapshot.tree === snapshot.head ? checkout.copiedIndexStamp : undefined;
  const committed = [
    ...candidate.changes.filter(({ path }) => !except.has(path)),
    ...committedRecords(checkout, records),
  ];
  if (!stamp || !replaceIndex(record.checkout, stamp, index)) await updateOwnIndex(checkout, committed);
  else if (hooks.areAbsent) checkout.cleanLanding = cleanLanding(session, checkout, commit, committed);
  // A hook that has amended the commit once would do so each time.
  if (!hooks.has('post-commit') || record.isAmended) return { is: 'committed', commit };
  await hooks.refusal('post-commit', undefined);
  return confirm(checkout, commit, candidate.parent);
}

/** A commit that no branch holds yet. It tries each wording of the message on the hooks. */
async function makeCommit(
  session: RepoSession,
  checkout: StoryCheckout,
  request: CommitRequest,
  hooks: CommitHooks,
  index: string,
): Promise<{ id: string; message: string }> {
  const { candidate, story } = request;
  const { root, record } = checkout;
  const tree = await writeTree(root, index);
  const file = join(record.checkout.gitDir, 'COMMIT_EDITMSG');
  const signs = isOn(await readGitConfig(record.checkout), 'commit.gpgsign');
  let refusal: string | undefined;
  for (const wording of messagesFor(session, request)) {
    writeFileSync(file, wording);
    refusal =
      (await hooks.refusal('prepare-commit-msg', index, file, 'message')) ??
      (await hooks.refusalOfMessage(index, file));
    if (refusal !== undefined) continue;
    const message = `${readText(file)?.trim() || wording.trim()}\n`;
    try {
      return {
        message,
        id: await git(
          root,
          ['commit-tree', signs ? '--gpg-sign' : '--no-gpg-sign', '-p', candidate.parent, tree],
          { input: message },
        ),
      };
    } catch (error) {
      if (!(error instanceof GitError)) throw error;
      // Such as a signature that git could not make. No wording helps there.
      refusal = error.output;
      break;
    }
  }
  throw new RalphError(
    `Git refused the commit for ${story.id}: ${shorten(oneLine(refusal ?? ''), 400) || 'a hook failed and printed nothing.'} Fix the hook or the signing, or set "commitMessage" in the config.`,
  );
}

/** False if the branch is no longer at `parent`, or no longer checked out. */
async function compareAndSwap(
  { root, snapshot, record }: StoryCheckout,
  parent: string,
  { id, message }: { id: string; message: string },
): Promise<boolean> {
  const ref = branchRefOf(snapshot);
  if (!mayBeOn(record.checkout, snapshot.branch)) return false;
  try {
    await git(
      root,
      ['update-ref', '-m', `commit: ${message.split('\n')[0] ?? ''}`, '--no-deref', ref, id, parent],
      { settings: 'with-hooks' },
    );
    return true;
  } catch (error) {
    if (!(error instanceof GitError) || (await resolveCommit(root, ref)) === parent) throw error;
    return false;
  }
}

/** The commit stands whatever happens to the index. */
async function updateOwnIndex(checkout: StoryCheckout, committed: readonly Change[]): Promise<void> {
  try {
    await clearStaleIndexLock(checkout, checkout.record.checkout);
    await stageCommitted(checkout.record.checkout, committed);
    if (checkout.snapshot.overlookedModes) {
      const paths = new Set(committed.map(({ path }) => path));
      await unstage(checkout.root, (path) => !paths.has(path));
    }
  } catch (error) {
    if (!(error instanceof RalphError)) throw error;
    notice(
      checkout,
      `The commit was made, but git's index is out of date. Run "git reset" to fix that. ${error.message}`,
    );
  }
}

/** A `post-commit` hook may have amended or dropped the commit. */
async function confirm(checkout: StoryCheckout, commit: string, parent: string): Promise<CommitResult> {
  const { root, snapshot, record } = checkout;
  const tip = await git(root, ['rev-parse', '--verify', branchRefOf(snapshot)]);
  if (await isAncestor(root, commit, tip)) return { is: 'committed', commit };
  const isInItsPlace = tip === parent || (await resolveCommit(root, `${tip}^`)) === parent;
  if (isInItsPlace && tip !== parent && (await changesIn(root, { from: commit, to: tip })).length === 0)
    return { is: 'committed', commit: tip };

  const ref = await keepCommit(checkout, 'backup', tip === parent ? commit : tip);
  if (isInItsPlace)
    await compareAndSwap(checkout, tip, { id: parent, message: 'take back a commit that was changed' });
  notice(
    checkout,
    `The commit of ${record.ref.story} was changed right after it was made, so Ralph checks the work again. That commit is at ${ref}.`,
  );
  record.isAmended = true;
  undoRecords(checkout);
  return { is: 'stale', cause: 'hook' };
}

/** Gives the `pre-commit` hook the commit as it would be, and looks at what it has changed. */
import { changesIn } from '../../git/history';
import { writeTree } from '../../git/indexFile';
import { restore } from '../../git/snapshot';
import { type Change, ignoredMatcher, readStatus } from '../../git/status';
import type { Candidate } from './candidate';
import type { CommitRequest, CommitResult } from './commitRequest';
import { settleGenerated } from './generated';
import type { CommitHooks } from './gitHooks';
import type { ManagedPaths } from './managedPaths';
import { isManaged, prdOf } from './managedPaths';
import { cannotStartError } from './programNotFound';
import type { StoryCheckout } from './storyCheckout';
import { type Records, withRecords } from './writeRecords';

/** Returns the records that the hook has reformatted, unless it has refused or changed the code. */
export async function runPreCommit(
  checkout: StoryCheckout,
  { candidate, event, records: render, hookMayRewrite }: CommitRequest,
  hooks: CommitHooks,
  stageAll: (records: Records) => Promise<string>,
): Promise<CommitResult | Records> {
  const { root, managed, paths } = checkout;
  await candidate.tree();
  const records = render();
  const formatted: Records = new Map();
  const staged = new Set<string>();
  let refusal: string | undefined;
  await withRecords(checkout, event, records, async () => {
    const index = await stageAll(records);
    const before = await writeTree(root, index);
    const edits = checkout.userEdits().length;
    refusal = await hooks.refusal('pre-commit', index);
    if (refusal !== undefined) return;
    const rewritten = await changesIn(root, { from: before, to: await writeTree(root, index) });
    const code = rewritten.filter(({ path }) => !records.has(path) && !isManaged(paths, path));
    for (const { path } of code) staged.add(path);
    await writeStagedOnly(checkout, candidate, index, code);
    for (const { path } of checkout.userEdits().length === edits ? rewritten : []) {
      const [written, bytes] = [records.get(path), managed.current(path)];
      if (written && bytes && (path !== paths.prd || hasSameTicks(paths, written, bytes)))
        formatted.set(path, bytes);
    }
  });
  const commands = {
    name: 'the pre-commit hook',
    havePassed: false,
    mayRewrite: hookMayRewrite || refusal !== undefined,
    staged,
  };
  const { changedBy } = await settleGenerated(checkout, candidate, commands);
  if (changedBy === 'user') return { is: 'stale', cause: 'user' };
  const { missingProgram } = hooks;
  const mayBeItsDoing = candidate.changes.some(
    ({ path }) =>
      /(?:^|\/)package\.json$|husky|hook|lint-?staged|pre-commit/.test(path) ||
      path.endsWith(missingProgram?.replace(/^\.\//, '') ?? '\0'),
  );
  if (missingProgram && !mayBeItsDoing)
    throw cannotStartError('The pre-commit hook', missingProgram, checkout, checkout.record.isWorktree);
  if (refusal !== undefined)
    return { is: 'failed', failure: { reason: 'The pre-commit hook refused the commit.', detail: refusal } };
  return changedBy ? { is: 'stale', cause: 'hook' } : formatted;
}

function hasSameTicks(paths: ManagedPaths, a: Buffer, b: Buffer): boolean {
  const [ticksOfA, ticksOfB] = [a, b].map((bytes) =>
    prdOf(paths, bytes)
      .stories.map(({ id, done }) => `${id} ${String(done)}`)
      .join(),
  );
  return ticksOfA === ticksOfB;
}

/** What a hook has changed in the index alone goes into the files, where the checks can see it. */
async function writeStagedOnly(
  { root, snapshot }: StoryCheckout,
  candidate: Candidate,
  index: string,
  staged: readonly Change[],
): Promise<void> {
  if (staged.length === 0) return;
  const written = new Set((await readStatus(root, candidate.index)).unstaged.map(({ path }) => path));
  const isIgnored = ignoredMatcher(snapshot.ignored);
  const alone = staged.filter(({ path }) => !written.has(path) && !isIgnored(path));
  await restore(
    root,
    index,
    alone.map(({ path, kind }) => ({ path, kind: kind === 'deleted' ? 'added' : 'modified' })),
  );
}

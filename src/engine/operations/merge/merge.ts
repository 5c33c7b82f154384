/** Merges finished branches. Each result is made and checked in a worktree before the user's branch moves. */
import { join, resolve } from 'node:path';
import { RalphError } from '../../../base/errors';
import { listed } from '../../../base/text';
import { currentBranch } from '../../../git/branches';
import { assertNoOperation } from '../../../git/checkout';
import { git } from '../../../git/git';
import { changesIn, headOf } from '../../../git/history';
import { resetWorktree } from '../../../git/worktrees';
import { findPrds } from '../../../workspace/discover';
import { type PrdFile, readPrdIfPossible } from '../../../workspace/prdFile';
import { withOverrides } from '../../../workspace/settings';
import { type ManagedPaths, managedPathsOf } from '../../checkout/managedPaths';
import type { RepoSession, WorkingFolder } from '../../checkout/session';
import { WorktreePool } from '../../isolation/worktrees/pool';
import { recoverAndRemoveWorktrees } from '../../isolation/worktrees/recover';
import type { RunClient } from '../../protocol/requests';
import type { Mergeable, MergeStop } from '../../protocol/results';
import { confirmRecorded } from '../../run/ask';
import type { ProjectContext } from '../../store/journal';
import { inStep } from '../../store/step';
import type { Transcript } from '../../store/transcript';
import { CheckList } from '../../verify/checks';
import { withSession } from '../withSession';
import { commitMerge, mergeInWorktree } from './inWorktree';
import { moveTo } from './moveTo';

/** Stops at the first branch that does not merge, and says why. Those before it stay merged. */
export async function merge(
  context: ProjectContext,
  branches: readonly Mergeable[],
  client: RunClient,
  given?: string[],
): Promise<MergeStop | undefined> {
  const { journal } = context;
  if (!given)
    for (const { name } of branches)
      await confirmRecorded({ journal, client }, journal.state.prds.get(name)?.settings);
  return withSession(context, client.signal, (session) => mergeBranches(session, branches, given));
}

async function mergeBranches(
  session: RepoSession,
  branches: readonly Mergeable[],
  given?: string[],
): Promise<MergeStop | undefined> {
  const { checkout, journal, project } = session;
  const into = await currentBranch(checkout.root);
  assertNoOperation(checkout);
  if (!into) throw new RalphError('No branch is checked out. Switch to the one that should get the work.');
  const allPrds = await findPrds(project);
  const pool = new WorktreePool(session);
  try {
    for (const at of branches) {
      const paths = managedPathsOf(project, at.file, allPrds);
      const stop = await inStep(session, at.name, `Merging ${at.branch}`, (log) =>
        mergeOne({ session, pool, at, into, paths, log, given }),
      );
      if (stop)
        return {
          at,
          ...stop,
          message: `${endingOf(branches.slice(0, branches.indexOf(at)), at, into)} ${stop.message}`,
        };
    }
    return undefined;
  } finally {
    await recoverAndRemoveWorktrees(journal);
  }
}

function endingOf(merged: readonly Mergeable[], at: Mergeable, into: string): string {
  return merged.length === 0
    ? `${at.branch} is not merged, and ${into} is as it was.`
    : `Ralph merged ${listed(merged.map(({ branch }) => branch))} into ${into}, but not ${at.branch}.`;
}

interface Merge {
  session: RepoSession;
  pool: WorktreePool;
  at: Mergeable;
  into: string;
  paths: ManagedPaths;
  log: Transcript;
  /** Checks to use in place of the run's. */
  given?: string[];
}

async function mergeOne(step: Merge): Promise<Omit<MergeStop, 'at'> | undefined> {
  const { session, pool, at, into, paths, log, given } = step;
  const { root } = session.checkout;
  const before = await headOf(root);
  const worktree = await pool.take(before, at.name);
  const place = { root: worktree.checkout.root, folder: join(worktree.checkout.root, paths.folder) };
  const recorded = withOverrides(session.settings, session.journal.state.prds.get(at.name)?.settings ?? {});
  const settings = withOverrides(recorded, { checks: given });
  const checks = new CheckList(settings, at.file.prd, place);
  const first = settings.baseline === 'ignore' ? await checks.run(session, place, log) : undefined;
  checks.excuseFailed(first?.results ?? []);
  const old = first && { suite: first.suite, hasChanged: () => Promise.resolve(true) };

  const conflicts = await mergeInWorktree(place.root, at.branch, paths);
  if (conflicts.length > 0)
    return { kind: 'conflict', message: `Both branches changed ${conflicts.join(', ')}.` };
  await pool.setUp(worktree, at.name);
  const runChecks = async (): Promise<string | undefined> =>
    (await checks.run(session, place, log, { story: { checks: checksOfDoneStories(step, place) }, old }))
      .failure?.reason;
  const checked = await git(place.root, ['write-tree']);
  let refusal = (await runChecks()) ?? (await commitMerge(session, worktree.checkout, at.branch, into, log));
  if (!refusal && (await changesIn(place.root, { from: checked, to: 'HEAD' })).length > 0) {
    log.line('A git hook has changed the merge. Checking it again');
    await resetWorktree(place.root, 'HEAD');
    refusal = await runChecks();
  }
  if (refusal) return { kind: 'check', message: `With both branches together: ${refusal}` };

  const commit = await headOf(place.root);
  const blocked = await moveTo(
    session.journal,
    paths,
    { branch: at.branch, into },
    { from: before, to: commit },
  );
  if (blocked) return { kind: 'blocked', message: blocked };

  pool.giveBack(worktree);
  return undefined;
}

/** What this PRD, and those that were built beside it, ask for beyond the project's checks. */
function checksOfDoneStories(
  { session: { journal, project, settings }, at }: Merge,
  place: WorkingFolder,
): string[] {
  const { prds } = journal.state;
  const merged = (prds.get(at.name)?.batch ?? []).filter((prd) => {
    const { awaitsMerge, done = 0 } = prds.get(prd) ?? {};
    return awaitsMerge === false && done > 0;
  });
  const read = (name: string): PrdFile | undefined =>
    readPrdIfPossible(resolve(place.root, name), prds.get(name)?.settings) ??
    readPrdIfPossible(resolve(project.root, name), prds.get(name)?.settings);
  return [at.name, ...merged]
    .flatMap((name) => read(name)?.prd ?? [])
    .flatMap(({ checks, stories }) => [
      ...(settings.checks ? [] : checks),
      ...stories.flatMap((story) => (story.done ? story.checks : [])),
    ]);
}

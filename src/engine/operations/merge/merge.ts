/** Merges finished branches. Each result is made and checked in a worktree before the user's branch moves. */
import { resolve } from 'node:path';
import { RalphError } from '../../../base/errors';
import { listed } from '../../../base/text';
import { currentBranch } from '../../../git/branches';
import { git } from '../../../git/git';
import { headOf, isAncestor, mergeBases } from '../../../git/history';
import { findPrds } from '../../../workspace/discover';
import { type PrdFile, readPrdIfPossible } from '../../../workspace/prdFile';
import { resolveSettings, withOverrides } from '../../../workspace/settings';
import { advanceBranch, refOf } from '../../landing/advanceBranch';
import { combineWithRecords } from '../../landing/candidate';
import { commitChecked } from '../../landing/commit';
import type { StoryPlace } from '../../landing/openStory';
import { PrdFiles } from '../../landing/prdFiles';
import { replay } from '../../landing/replay';
import type { RunClient, RunRequest } from '../../protocol/requests';
import type { Mergeable, MergeStop } from '../../protocol/results';
import { confirmRecorded } from '../../run/ask';
import { managedPathsOf } from '../../session/managedPaths';
import type { WorkingFolder } from '../../session/session';
import type { ProjectContext } from '../../store/journal';
import { inStep } from '../../store/step';
import type { Transcript } from '../../store/transcript';
import { CheckList } from '../../verify/checks';
import { reportSetUpFailure } from '../../worktrees/setUp';
import type { Worktree } from '../../worktrees/worktree';
import { start } from '../start';
import { type OperationSession, withSession } from '../withSession';
import { assertNoOperation } from '../../../git/operations';
import { withSecrets } from '../../store/knownCommands';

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
  const resolved = new Set<Mergeable>();
  for (let left = branches; ;) {
    const stop = await withSession(context, client.signal, (session) => mergeBranches(session, left, given));
    if (stop?.kind !== 'conflict' || resolved.has(stop.at) || journal.state.prds.get(stop.at.name)?.waitsFor)
      return stop;
    // An agent brings the user's branch into the PRD's, which then merges cleanly.
    const request: RunRequest = {
      prds: [stop.at.file.path],
      sync: 'merge-only',
      overrides: { checks: given },
    };
    if ((await start(context, request, client)).outcome !== 'complete') return stop;
    resolved.add(stop.at);
    left = left.slice(left.indexOf(stop.at));
  }
}

async function mergeBranches(
  session: OperationSession,
  branches: readonly Mergeable[],
  given?: string[],
): Promise<MergeStop | undefined> {
  const { checkout, project } = session;
  const into = await currentBranch(checkout.root);
  await assertNoOperation(checkout);
  if (!into) throw new RalphError('No branch is checked out. Switch to the one that should get the work.');
  const allPrds = await findPrds(project);
  for (const at of branches) {
    const prdFiles = await PrdFiles.open(session, managedPathsOf(project, at.file, allPrds));
    const stop = await session.worktrees.withSlot((slot) =>
      inStep(session, at.name, `Merging ${at.branch}`, (log) =>
        mergeOne({ session, slot, prdFiles, at, into, log, given }),
      ),
    );
    if (stop)
      return {
        at,
        ...stop,
        message: `${endingOf(branches.slice(0, branches.indexOf(at)), at, into)} ${stop.message}`,
      };
  }
  return undefined;
}

function endingOf(merged: readonly Mergeable[], at: Mergeable, into: string): string {
  return merged.length === 0
    ? `${at.branch} is not merged, and ${into} is as it was.`
    : `Ralph merged ${listed(merged.map(({ branch }) => branch))} into ${into}, but not ${at.branch}.`;
}

interface MergeStep extends Omit<StoryPlace, 'target'> {
  session: OperationSession;
  at: Mergeable;
  into: string;
  log: Transcript;
  /** Checks to use in place of the run's. */
  given?: string[];
}

type Stop = Omit<MergeStop, 'at'>;

async function mergeOne(step: MergeStep): Promise<Stop | undefined> {
  const { session, slot, prdFiles, at, into, log, given } = step;
  const { project, journal } = session;
  const from = await headOf(project.root);
  const recorded = withSecrets(journal, journal.state.prds.get(at.name)?.settings ?? {});
  const settings = resolveSettings(project, withOverrides(recorded, { checks: given }));
  const checks = new CheckList(settings, at.file.prd, project);
  for (const command of checks.commands(project)) session.worktrees.source.commands.add(command);
  const checkOut = async (commit: string): Promise<Worktree> => {
    reportSetUpFailure(session, await slot.check.checkOut(commit, { branch: into, log }));
    return slot.check;
  };
  const first =
    settings.baseline === 'ignore' ? await checks.run(session, await checkOut(from), log) : undefined;
  checks.excuseFailed(first?.results ?? []);
  const old = first && { suite: first.suite, hasChanged: () => true };

  const made = await mergeCommit(step, from, async (commit) => {
    const place = await checkOut(commit);
    return (
      await checks.run(session, place, log, { story: { checks: checksOfDoneStories(step, place) }, old })
    ).failure?.reason;
  });
  if (typeof made !== 'string') return made;
  await slot.check.leave();
  const range = { from, to: made };
  const result = await advanceBranch(session, prdFiles, into, {
    ...range,
    message: `merge ${at.branch}`,
    files: await prdFiles.changedIn(range),
  });
  if (result.is === 'blocked')
    return {
      kind: 'blocked',
      message: `Your branch cannot move because of ${result.by}. Clear the way, then merge again.`,
    };
  if (result.is !== 'moved')
    return { kind: 'blocked', message: 'Your branch changed during the merge. Merge again.' };
  journal.append({ type: 'merged', prd: at.name, branch: at.branch, into, commit: made });
  return undefined;
}

/** The commit that the user's branch is to move to. `check` says why one must not stand. */
async function mergeCommit(
  step: MergeStep,
  ours: string,
  check: (commit: string) => Promise<string | undefined>,
): Promise<string | Stop> {
  const { session, slot, prdFiles, at, into, log } = step;
  const { root } = session.project;
  const theirs = await git(root, ['rev-parse', '--verify', refOf(at.branch)]);
  const fails = (reason: string): Stop => ({
    kind: 'check',
    message: `With both branches together: ${reason}`,
  });
  // A merge would bring back the commits that the user has rewritten since.
  const base = session.journal.state.prds.get(at.name)?.waitsFor?.base;
  if (base !== undefined && !(await isAncestor(root, base, ours))) {
    const result = await replay(step, { from: base, to: theirs }, ours, check);
    return 'commit' in result
      ? result.commit
      : { kind: result.isConflict ? 'conflict' : 'check', message: result.obstacle };
  }
  if (await isAncestor(root, ours, theirs))
    return check(theirs).then((reason) => (reason ? fails(reason) : theirs));

  const combined = await combineWithRecords(
    step,
    { bases: await mergeBases(root, ours, theirs), ours, theirs },
    theirs,
  );
  if (combined.conflicts.length > 0)
    return { kind: 'conflict', message: `Both branches changed ${listed(combined.conflicts)}.` };
  const message = `Merge branch '${at.branch}' into ${into}\n`;
  const request = { candidate: combined.candidate, message, branch: into, paths: prdFiles.paths };
  const made = await commitChecked(session, slot, request, log, async (commit) => {
    const reason = await check(commit);
    return reason === undefined ? undefined : { reason };
  });
  return typeof made === 'string' ? made : fails(made.reason);
}

/** What this PRD, and those that were built beside it, ask for beyond the project's checks. */
function checksOfDoneStories(
  { session: { journal, project, settings }, at }: MergeStep,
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

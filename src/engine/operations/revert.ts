/** Takes a story's code back with a new commit. History stays as it is. */
import { RalphError } from '../../base/errors';
import { listed } from '../../base/text';
import { today } from '../../base/time';
import { currentBranch } from '../../git/branches';
import { fileAt, type Range } from '../../git/history';
import { assertNoOperation } from '../../git/operations';
import { findAgain } from '../../prd/ids';
import { type Criterion, type Prd, storiesOfBatch, type Story } from '../../prd/model';
import { bareWord, statusOf } from '../../prd/vocabulary';
import { withoutTicks } from '../../prd/write';
import { rewritten } from '../../workspace/files';
import { withEntry, withoutPatterns } from '../../workspace/progress';
import { finishedBranch, waitingBranch } from '../branches/base';
import { readGit } from '../branches/readGit';
import { type Candidate, combine, emptyCandidate, makeCandidate } from '../landing/candidate';
import { messagesFor } from '../landing/commitMessage';
import { land } from '../landing/land';
import { OpenStory } from '../landing/openStory';
import { type OwnFile, PrdFiles } from '../landing/prdFiles';
import { settleSlot } from '../landing/settle';
import { TargetBranch } from '../landing/targetBranch';
import { UncommittedFiles } from '../landing/uncommittedFiles';
import { withLastBatch } from '../present/stories';
import type { StoryRef } from '../protocol';
import type { RunClient } from '../protocol/requests';
import type { StoryRecord } from '../protocol/storyRecord';
import { confirmRecorded } from '../run/ask';
import { isManaged, type ManagedPaths, prdOf } from '../session/managedPaths';
import type { RepoSession } from '../session/session';
import type { Journal, ProjectContext } from '../store/journal';
import { inStep } from '../store/step';
import type { Transcript } from '../store/transcript';
import { CheckList } from '../verify/checks';
import { findStory, type ProjectStory, type StoryName } from './findStory';
import { landedWork, pathsOf, recordsOf } from './storyChanges';
import { type OperationSession, withSession } from './withSession';

/** Returns what to tell the user. Throws a `RalphError` with nothing changed. */
export async function revertStory(
  context: ProjectContext,
  name: StoryName,
  client: RunClient,
): Promise<string> {
  const { checks, baseline } = context.journal.state.prds.get(name.prd)?.settings ?? {};
  const overrides = await confirmRecorded({ ...context, client }, { checks, baseline });
  const work = async (session: OperationSession): Promise<string> => {
    await readGit(session, [findStory(session, name).file]);
    return revert(session, findStory(session, name));
  };
  return withSession(context, client.signal, work, overrides);
}

async function revert(session: OperationSession, found: ProjectStory): Promise<string> {
  const {
    project: { root },
    journal,
  } = session;
  const { ref } = found.view;
  const story = revertedStory(session, found);
  const work = await revertible(session, found);
  // The revert empties the record.
  const isCommitted = wasCommitted(found);
  const paths = await pathsOf(found);
  const prdFiles = await PrdFiles.open(session, paths);
  const branch = await currentBranch(root);
  const target = isCommitted
    ? new TargetBranch(session, prdFiles, branch)
    : new UncommittedFiles(session, paths, branch);
  const before = prdOf(paths, await fileAt(root, work[0]?.from ?? 'HEAD', paths.prd));
  const request = {
    event: { type: 'storyReverted', ...ref } as const,
    messages: messagesFor(session, {
      story,
      subject: { type: 'revert', title: story.title, trailer: 'Ralph-Revert' },
    }),
    records: (prd: Buffer, progress: Buffer | undefined) =>
      revertRecords(paths, story, before, lessonsOf(session.journal, ref), prd, progress),
  };

  await session.worktrees.withSlot((slot) =>
    inStep(session, ref.prd, `Reverting ${story.id}`, async (log) => {
      const open = new OpenStory({ session, slot, prdFiles, target }, ref);
      let candidate = await reversed(open, found, work);
      for (let mayRewrite = true; ;) {
        await assertChecksPass(open, found, candidate, log);
        const landing = await land(open, { ...request, candidate, mayRewrite }, log);
        if (landing.is === 'landed') return journal.append(landing.event);
        if (landing.is === 'failed')
          throw new RalphError(
            `${landing.failure.reason} Nothing was changed.\n${landing.failure.detail ?? ''}`.trim(),
          );
        [candidate, mayRewrite] =
          landing.is === 'stale'
            ? [await reversed(open, found, work), mayRewrite]
            : [landing.candidate, false];
      }
    }).finally(() => settleSlot(session, slot.name)),
  );
  return revertNews(found.file.prd, story, isCommitted);
}

/** The newest commit without this work, as `git revert` would make it. */
async function reversed(
  { session, slot, prdFiles: { paths }, target }: OpenStory,
  { view }: ProjectStory,
  work: readonly Range[],
): Promise<Candidate> {
  const parent = await target.tip();
  const isOwn = (path: string): boolean => isManaged(paths, path) || recordsOf(paths, view).includes(path);
  let candidate = emptyCandidate(parent);
  for (const { from, to } of work.toReversed()) {
    const step = await combine(session, slot, isOwn, { bases: [to], ours: candidate.commit, theirs: from });
    if (step.conflicts.length > 0)
      throw new RalphError(
        `${view.story.id} cannot be reverted: later changes to ${listed(step.conflicts)} conflict with it. Nothing was changed. Revert the later stories first, or undo it by hand.`,
      );
    ({ candidate } = step);
  }
  return makeCandidate(session, slot, { parent }, candidate.tree);
}

/** A check that fails without the revert too is no reason to refuse it. */
async function assertChecksPass(
  { session, slot, target }: OpenStory,
  { file, view }: ProjectStory,
  { commit, parent }: Candidate,
  log: Transcript,
): Promise<void> {
  const checkOut = (revision: string): Promise<unknown> =>
    slot.check.checkOut(revision, { branch: target.branch, log });
  await checkOut(commit);
  // The story may have brought a check, which then goes with it.
  const checks = new CheckList(session.settings, file.prd, slot.check);
  const { results } = await checks.run(session, slot.check, log);
  const commands = results.flatMap(({ command, outcome }) => (outcome === 'failed' ? command : []));
  if (commands.length === 0) return;
  await checkOut(parent);
  const before = await checks.run(session, slot.check, log, { commands });
  const broken = before.results.find(({ outcome }) => outcome === 'passed');
  if (broken)
    throw new RalphError(
      `Without ${view.story.id}, the check "${broken.command}" fails, so nothing was changed. Revert the stories that build on it first.`,
    );
}

function revertNews(prd: Prd, story: Story, isCommitted: boolean): string {
  const reverted = storiesOfBatch(story);
  const builtOn = prd.stories.filter(
    (other) =>
      other.done &&
      !reverted.includes(other) &&
      other.dependsOn.some((each) => each.story && reverted.includes(each.story)),
  );
  return [
    `${listed(reverted.map(({ id }) => id))} ${story.batch ? 'were built together, and are' : 'is'} reverted and pending again.`,
    !isCommitted &&
      'The revert is in your files and not committed, because some of the work was built without commits.',
    builtOn.length > 0 &&
      `${builtOn.map(({ id }) => id).join(', ')} built on it, so check whether that still works.`,
  ]
    .filter(Boolean)
    .join(' ');
}

function revertedStory({ journal }: RepoSession, { file, view }: ProjectStory): Story {
  return withLastBatch(journal.state, view.ref.prd, file.prd, view.story);
}

/** A story that was built without commits is reverted without one. */
function wasCommitted({ view }: ProjectStory): boolean {
  return view.record?.landed.every(({ commit }) => commit) ?? true;
}

async function revertible(session: RepoSession, target: ProjectStory): Promise<Range[]> {
  const { story, state, record, doneOn } = target.view;
  await assertNoOperation(session.checkout);
  if (target.view.isLost)
    throw new RalphError(
      `The work on ${story.id} is no longer on this branch, so there is nothing to revert.`,
    );
  if (doneOn)
    throw new RalphError(`${story.id} is on the branch ${doneOn}. Merge that, or switch to it, first.`);
  if (
    state !== 'done' &&
    !record?.landed.some(({ commit }) => session.journal.placeOf(record.ref.prd, commit).is === 'here')
  )
    throw new RalphError(`${story.id} is ${state}, so there is nothing to revert.`);
  const branch = await currentBranch(session.project.root);
  const finished = branch && (await finishedBranch(session, branch));
  if (finished)
    throw new RalphError(
      `${branch} has been merged into ${finished.into.name}, so it is finished. Revert ${story.id} on a branch that has that merge.`,
    );
  // The next run continues on that branch, where the story would still be done.
  const waiting = await waitingBranch(session, target.view.ref.prd);
  if (waiting)
    throw new RalphError(
      `${story.id} is also on the branch ${waiting}, which waits for a merge. Merge that, or switch to it, first.`,
    );
  const work = await landedWork(session, target);
  if (work.length === 0)
    throw new RalphError(
      `Ralph finds no commit of its own for ${story.id} of ${target.view.ref.prd} on this branch. To have the story built, untick it.`,
    );
  return work;
}

/** What only this story has taught. */
function lessonsOf({ state }: Journal, ref: StoryRef): string[] {
  const record = state.recordOf(ref);
  const patternsOf = (each: StoryRecord | undefined): string[] => [
    ...(each?.builds.flatMap(({ done }) => done.patterns) ?? []),
    ...(each?.unapproved?.patterns ?? []),
  ];
  const others = state.stories
    .all()
    .filter(
      (each) =>
        each !== record &&
        each.ref.prd === ref.prd &&
        !record?.batch?.some(({ key }) => key === each.ref.key),
    );
  const known = new Set(others.flatMap(patternsOf).map(bareWord));
  return patternsOf(record).filter((pattern) => !known.has(bareWord(pattern)));
}

function revertRecords(
  paths: ManagedPaths,
  story: Story,
  before: Prd,
  lessons: readonly string[],
  prdBytes: Buffer,
  progress: Buffer | undefined,
): OwnFile[] {
  const prd = prdOf(paths, prdBytes);
  const current = storiesOfBatch(story)
    .flatMap((each) => findAgain(each, prd) ?? [])
    .map((each) => withoutEarlierTicks(each, findAgain(each, before)));
  const entry = {
    heading: `${today()} - ${story.id} reverted: ${story.title}`,
    body: 'A person reverted its code. The story is pending again.',
  };
  return [
    {
      path: paths.prd,
      base: prdBytes,
      bytes: rewritten(paths.prd, prdBytes, () => withoutTicks(prd, current)),
    },
    {
      path: paths.progress,
      base: progress,
      bytes: rewritten(paths.progress, progress, (text) =>
        withEntry(text && withoutPatterns(text, lessons), prd.title, entry),
      ),
    },
  ];
}

/** A subtask that was done before Ralph began keeps its work, and so its tick. */
function withoutEarlierTicks(story: Story, before: Story | undefined): Story {
  const isDone = ({ box, status }: Criterion): boolean =>
    box?.state === 'done' || statusOf(String(status?.value)) === 'done';
  const earlier = new Set(before?.criteria.filter(isDone).map(({ text }) => text));
  const left = story.criteria.filter(({ text }) => !earlier.has(text));
  return left.length > 0 || story.source.kind !== 'heading' ? { ...story, criteria: left } : story;
}

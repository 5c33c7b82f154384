/** From a request to a checkout that a run may work in, asking the user where preflight offers a choice. */
import { combineErrors, type RalphError } from '../../../base/errors';
import { switchBranch } from '../../../git/branches';
import { skipOtherHooks } from '../../../git/git';
import { storyFinder } from '../../../prd/ids';
import { countTicked, isPending } from '../../../prd/model';
import { relativePath } from '../../../workspace/files';
import type { PrdFile } from '../../../workspace/prdFile';
import { jsonTwinOf } from '../../../workspace/twins';
import { clearStaleIndexLock } from '../../checkout/indexLock';
import type { StoryCheckout } from '../../checkout/storyCheckout';
import { startAtHead } from '../../isolation/startAtHead';
import { unanswered } from '../../protocol/questions';
import type { RunClient, RunRequest } from '../../protocol/requests';
import type { StoryRecord } from '../../protocol/storyRecord';
import type { Journal, ProjectContext } from '../../store/journal';
import { requireChoice } from '../ask';
import { startAfresh } from './afresh';
import { findLeftover, type Leftover, resumeOrSetAside } from './leftover';
import { type Preflight, preflight } from './preflight';
import {
  askAboutDirtyTree,
  createRepository,
  dirtyQuestion,
  hasCommit,
  repositoryQuestion,
} from './repository';

export interface Start extends ProjectContext {
  client: RunClient;
  request: RunRequest;
}

export interface Prepared extends Preflight {
  /** With what the user has chosen meanwhile. */
  request: RunRequest;
  /** The story to carry on with, whose work is in the files. */
  resumed?: StoryCheckout;
}

/** Offers to make the repository, or its first commit, where one is missing. */
export async function ensureRepository(start: Start): Promise<void> {
  if (await hasCommit(start.journal)) return;
  const { errors, agentErrors, isRalphs } = await preflight(start, start.request);
  if (errors.length + agentErrors.length > 0)
    throw combineErrors([...errors, ...agentErrors, unanswered(repositoryQuestion(start.journal))]);
  await createRepository(start.project, start, isRalphs);
}

/** The caller holds the lock. */
export async function prepareBuild(start: Start): Promise<Prepared> {
  const { project, journal, request } = start;
  let found = await preflight(start, request);
  if (request.startsAfresh && found.errors.length + found.agentErrors.length === 0) {
    for (const file of found.files) await startAfresh(project.root, journal, file);
    found = await preflight(start, request);
  }
  const leftover = await findLeftover(journal);
  const dirty = usersChanges(found, leftover, journal);
  assertNoErrors([...found.errors, ...found.agentErrors], dirty);
  await confirmTwins(start, found);
  if (dirty.length > 0 && (await askAboutDirtyTree(project.root, dirty, start)))
    return prepareBuild(inWorktree(start));

  if (found.plans.every(({ branch }) => !branch))
    return {
      ...found,
      request,
      resumed: await prepareInPlace(
        start,
        found,
        leftover, // Until a later start the user may work in these files, so the story's own work waits under a ref.
        request.startsAt === undefined && isNext(start, found, leftover),
      ),
    };
  // A story that was begun in place goes on in a worktree, from its kept work.
  const isOurs = request.prds.some(
    (path) => relativePath(project.root, path) === leftover?.checkout.record.ref.prd,
  );
  if (leftover && isOurs) await resumeOrSetAside(leftover, false, start);
  return { ...found, request };
}

/** The caller holds the lock. */
export async function prepareApproval(start: Start, record: StoryRecord | undefined): Promise<Prepared> {
  const { project, journal, request } = start;
  const found = await preflight(start, request);
  const leftover = await findLeftover(journal);
  // An approval that only adds a tick commits none of the user's files.
  const dirty = record?.kept ? usersChanges(found, leftover, journal) : [];
  assertNoErrors(found.errors, dirty);
  if (dirty.length > 0 && (await askAboutDirtyTree(project.root, dirty, start)))
    return prepareApproval(inWorktree(start), record);
  if (found.plans.every(({ branch }) => !branch)) await prepareInPlace(start, found, leftover, false);
  return { ...found, request };
}

function assertNoErrors(errors: readonly RalphError[], dirty: string[]): void {
  if (errors.length > 0)
    throw combineErrors([...errors, ...(dirty.length > 0 ? [unanswered(dirtyQuestion(dirty))] : [])]);
}

function inWorktree(start: Start): Start {
  const { request } = start;
  return { ...start, request: { ...request, overrides: { ...request.overrides, isolation: 'worktree' } } };
}

/** Returns the leftover story if the run carries on with it. */
async function prepareInPlace(
  start: Start,
  { files, settings }: Preflight,
  leftover: Leftover | undefined,
  isNext: boolean,
): Promise<StoryCheckout | undefined> {
  const resumed = leftover && (await resumeOrSetAside(leftover, isNext, start));
  const branch = files[0]?.prd.branch?.value;
  await clearStaleIndexLock(start, start.journal.checkout);
  if (settings.sandbox) skipOtherHooks();
  if (branch && !resumed) {
    await startAtHead(start.project.root, start.journal, branch);
    await switchBranch(start.project.root, branch);
  }
  return resumed;
}

/** The uncommitted changes that Ralph did not leave there itself. */
function usersChanges(
  { dirty, settings }: Preflight,
  leftover: Leftover | undefined,
  { state }: Journal,
): string[] {
  // Without commits, the work of earlier stories is uncommitted by design.
  const uncommittedWork = settings.commit
    ? []
    : state.stories
        .all()
        .flatMap(({ builds }) => builds.flatMap(({ done }) => (done.commit ? [] : done.files)));
  const leftByRalph = new Set([
    ...uncommittedWork,
    ...(leftover?.changedPaths ?? []),
    ...(leftover?.checkout.snapshot.uncommitted ?? []),
  ]);
  return dirty.filter((path) => !leftByRalph.has(path));
}

/** Whether the leftover's story is one that this run will work on, on the branch that is checked out. */
function isNext(
  { project, journal: { state }, request }: Start,
  { files: [file] }: Preflight,
  leftover: Leftover | undefined,
): boolean {
  if (!file || !leftover) return false;
  const { ref, snapshot, target } = leftover.checkout.record;
  const { prd } = file;
  const story = prd.stories.find((each) =>
    leftover.checkout.isAbout(state.refOf(relativePath(project.root, file.path), prd, each)),
  );
  const record = state.recordOf(ref);
  const isAskedFor =
    request.story === undefined ||
    storyFinder(prd.stories)(request.story) === story ||
    (record !== undefined && state.queue.has(record));
  const isOnBranch = !target && (prd.branch?.value ?? snapshot.branch) === snapshot.branch;
  const isOpen = !!story && (isPending(story) || record?.refinement !== undefined);
  return isOpen && isAskedFor && isOnBranch && record?.state !== 'skipped';
}

async function confirmTwins(start: Start, { files, allPrds }: Preflight): Promise<void> {
  const nameOf = ({ path }: PrdFile): string => relativePath(start.project.root, path);
  for (const file of files) {
    const twin = jsonTwinOf(file, allPrds);
    if (!twin) continue;
    await requireChoice(start, {
      problem: { code: 'json-twin' },
      message: `${nameOf(twin)} has the same stories as ${nameOf(file)} and records which are done (${countTicked(twin.prd)} of ${twin.prd.stories.length} done). Running the Markdown would redo finished work.`,
      choices: [{ id: 'run', label: 'Run the Markdown Anyway' }],
      defaultChoice: 'run',
      hint: `Run ${nameOf(twin)} instead.`,
    });
  }
}

/** From a request to a checkout that a run may work in, asking the person where preflight offers a way. */
import { RalphError } from '../../../base/errors';
import { switchBranch } from '../../../git/branches';
import { type Checkout, checkoutAt } from '../../../git/checkout';
import { storyFinder } from '../../../prd/ids';
import { countTicked, isPending } from '../../../prd/model';
import { relativePath } from '../../../workspace/files';
import { jsonTwinOf } from '../../../workspace/twins';
import { clearStaleIndexLock } from '../../checkout/indexLock';
import { StoryCheckout } from '../../checkout/storyCheckout';
import { IN_PLACE_SLOT } from '../../isolation/inPlace';
import { type Question, type RunHost, unanswered } from '../../protocol/questions';
import type { RunRequest } from '../../protocol/requests';
import { storyKey } from '../../protocol/state';
import type { Journal } from '../../store/journal';
import { startAfresh } from './afresh';
import { inspectLeftover, type Leftover, resumeOrSetAside } from './leftover';
import { describeAll, type Preflight, preflight } from './preflight';
import {
  createRepository,
  dirtyQuestion,
  hasCommit,
  repositoryQuestion,
  askAboutDirtyTree,
} from './repository';

export interface Prepared extends Preflight {
  /** The story to carry on with, whose work is in the tree. */
  resumed?: StoryCheckout;
}

/** Offers to make the repository, or its first commit, where one is missing. */
export async function ensureRepository(request: RunRequest, host: RunHost): Promise<void> {
  if (await hasCommit(checkoutAt(request.project.root))) return;
  const { problems, checkout, isRalphs } = await preflight(request);
  if (problems.length > 0)
    throw new RalphError(describeAll([...problems, unanswered(repositoryQuestion(checkout))]));
  await createRepository(request.project, host, isRalphs);
}

/** The caller holds the checkout's lock. */
export async function prepare(
  request: RunRequest,
  host: RunHost,
  checkout: Checkout,
  journal: Journal,
): Promise<Prepared> {
  let found = await preflight(request, journal);
  if (request.startsAfresh && found.problems.length === 0) {
    for (const file of found.files) await startAfresh(checkout.root, journal, file);
    found = await preflight(request, journal);
  }
  const leftover = await inspectLeftover(StoryCheckout.load(journal, IN_PLACE_SLOT, checkout));
  // An approval that only adds a tick commits none of the person's files.
  const onlyTicks =
    request.settlesOnly &&
    ![...journal.state.stories.values()].some(({ state, kept }) => state === 'approved' && kept);
  const dirty = onlyTicks ? [] : found.dirty.filter((path) => !isLeftByRalph(path, found, leftover, journal));
  if (found.problems.length > 0) {
    throw new RalphError(
      describeAll([...found.problems, ...(dirty.length > 0 ? [unanswered(dirtyQuestion(dirty))] : [])]),
    );
  }
  await confirmTwins(request, found, host);
  if (dirty.length > 0 && (await askAboutDirtyTree(checkout.root, dirty, host))) {
    return prepare(
      { ...request, overrides: { ...request.overrides, isolation: 'worktree' } },
      host,
      checkout,
      journal,
    );
  }
  if (found.plans.some(({ branch }) => branch)) {
    // A story that was begun in place goes on in a worktree, from its kept work.
    const isOurs = request.prds.some(
      (path) => relativePath(checkout.root, path) === leftover?.checkout.record.ref.prd,
    );
    if (leftover && isOurs && !request.settlesOnly) await resumeOrSetAside(leftover, false, host);
    return found;
  }

  const resumed =
    leftover && (await resumeOrSetAside(leftover, isNext(request, found, leftover, journal), host));
  const branch = found.files[0]?.prd.branch?.value;
  await clearStaleIndexLock({ journal }, checkout);
  if (branch && !resumed) await switchBranch(checkout.root, branch);
  return { ...found, resumed };
}

function isLeftByRalph(
  path: string,
  { settings }: Preflight,
  leftover: Leftover | undefined,
  journal: Journal,
): boolean {
  if (
    leftover?.changes.some((change) => change.path === path) ||
    leftover?.checkout.snapshot.uncommitted.includes(path)
  )
    return true;
  // Without commits, the work of earlier stories is uncommitted by design.
  return (
    !settings.commit &&
    [...journal.state.stories.values()].some(({ done }) => done && !done.commit && done.files.includes(path))
  );
}

/** Whether the leftover's story is one that this run will work on, on the branch that is checked out. */
function isNext(
  request: RunRequest,
  { files }: Preflight,
  { checkout }: Leftover,
  journal: Journal,
): boolean {
  const { ref, snapshot, target } = checkout.record;
  const [file] = files;
  if (!file || request.settlesOnly === true || relativePath(request.project.root, file.path) !== ref.prd)
    return false;
  const story = file.prd.stories.find((each) => storyKey(each) === ref.key);
  const isAskedFor = request.story === undefined || storyFinder(file.prd.stories)(request.story) === story;
  const isOnBranch = !target && (file.prd.branch?.value ?? snapshot.branch) === snapshot.branch;
  return (
    !!story &&
    isPending(story) &&
    isAskedFor &&
    isOnBranch &&
    journal.state.recordOf(ref)?.state !== 'skipped'
  );
}

async function confirmTwins(
  { project, settlesOnly }: RunRequest,
  { files, allPrds }: Preflight,
  host: RunHost,
): Promise<void> {
  for (const file of settlesOnly ? [] : files) {
    const twin = jsonTwinOf(file, allPrds);
    if (!twin) continue;
    const [name, twinName] = [file.path, twin.path].map((path) => relativePath(project.root, path)) as [
      string,
      string,
    ];
    const done = countTicked(twin.prd);
    const question: Question = {
      kind: 'twin',
      message: `${twinName} has the same stories as ${name} and holds their state (${done} of ${twin.prd.stories.length} done). Running the Markdown would redo finished work.`,
      choices: ['Run the Markdown Anyway'],
      defaultChoice: 'Run the Markdown Anyway',
      hint: `Run ${twinName} instead, or confirm with --yes.`,
    };
    if (!(await host.ask(question))) throw new RalphError(unanswered(question));
  }
}

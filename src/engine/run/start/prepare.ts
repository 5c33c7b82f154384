/** From a request to a run that may begin, asking the user where preflight offers a choice. */
import { combineErrors } from '../../../base/errors';
import { listed } from '../../../base/text';
import { switchBranch } from '../../../git/branches';
import { unlessRefused } from '../../../git/git';
import { fileAt } from '../../../git/history';
import { commitPaths } from '../../../git/porcelain';
import { countTicked } from '../../../prd/model';
import { relativePath } from '../../../workspace/files';
import type { PrdFile } from '../../../workspace/prdFile';
import type { Settings } from '../../../workspace/settings';
import { jsonTwinOf } from '../../../workspace/twins';
import { refOf } from '../../landing/advanceBranch';
import { type Question, unanswered } from '../../protocol/questions';
import type { PrdPlan, RunClient, RunRequest } from '../../protocol/requests';
import { notice, type ProjectContext } from '../../store/journal';
import { lendsCheckout } from '../../worktrees/worktrees';
import { requireChoice } from '../ask';
import type { Run } from '../context';
import { startAfresh } from './afresh';
import { takeLeftover } from './leftover';
import { isBatch, startBranch } from './plan';
import { type Preflight, preflight } from './preflight';
import { createRepository, hasCommit, repositoryQuestion, uncommittedQuestion } from './repository';

export interface Start extends ProjectContext {
  client: RunClient;
  request: RunRequest;
}

export interface Prepared extends Preflight {
  request: RunRequest;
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
  const { request } = start;
  let found = await preflight(start, request);
  if (request.startsAfresh && found.errors.length + found.agentErrors.length === 0) {
    for (const file of found.files) await startAfresh(start, file);
    found = await preflight(start, request);
  }
  // Most of a sync needs no agent.
  const errors = [...found.errors, ...(request.sync ? [] : found.agentErrors)];
  if (errors.length > 0) throw combineErrors(errors);
  await confirmTwins(start, found);
  const plans = [];
  for (const plan of found.plans) plans.push(await confirmStartingPoint(start, plan));
  const taken = await takeLeftover(start, found.files);
  const dirty = await settleUncommitted(
    start,
    found.settings,
    found.dirty.filter((path) => !taken.includes(path)),
  );
  return { ...found, plans, dirty, request };
}

/** The caller holds the lock. */
export async function prepareApproval(start: Start): Promise<Prepared> {
  const found = await preflight(start, start.request);
  if (found.errors.length > 0) throw combineErrors(found.errors);
  const question =
    lendsCheckout(found.settings) && uncommittedQuestion(start.journal, found.settings, found.dirty);
  if (question) throw unanswered(question);
  return { ...found, request: start.request };
}

/** Offers to commit the user's changes. Returns those that stay uncommitted. */
async function settleUncommitted(start: Start, settings: Settings, paths: string[]): Promise<string[]> {
  const { project, journal, request, client } = start;
  const question = uncommittedQuestion(journal, settings, paths);
  // A run that goes on, or is about one story, is not worth the same question again.
  const isAsked =
    !request.isResumed &&
    !request.sync &&
    request.refinement === undefined &&
    question &&
    client.canAsk(question);
  if (!question || (question.defaultChoice && !isAsked) || (await requireChoice(start, question)) === 'leave')
    return paths;
  const { details = paths } = question;
  await commitPaths(
    project.root,
    details.filter((path) => !path.endsWith('/')),
    'chore: save work in progress',
  );
  return paths.filter((path) => !details.includes(path));
}

/** Says what the user should know first, and switches to the PRD's branch where that disturbs nothing. */
export async function beginWork(run: Run, { plans, dirty }: Prepared): Promise<void> {
  const {
    project: { root },
    settings,
    request,
  } = run;
  if (run.worktrees.isLent)
    notice(
      run,
      'The agent works in this checkout. Do not edit files or use git here until the run has ended.',
    );
  if (dirty.length > 0 && settings.commit)
    notice(run, `The agent will not see your uncommitted changes to ${listed(dirty)}.`);

  const [plan] = plans;
  const branch = plan?.branch;
  const isForeground =
    !request.isBackground &&
    request.startsAt === undefined &&
    !isBatch(request) &&
    (settings.parallel ?? 1) === 1;
  if (!plan || !branch || plan.isUsersBranch || plan.isFinished || request.sync) return;
  const name = relativePath(root, plan.file.path);
  // Commits that only wait for the user's branch come to it. A switch would leave the user's own behind.
  if (run.journal.state.prds.get(name)?.waitsFor) return;
  // The user is not left on a branch that is finished.
  const isForsaken = plan.start && !plan.file.prd.branch;
  if (!isForsaken && branch.replace(/-\d+$/, '') !== plan.file.prd.branch?.value.replace(/-\d+$/, '')) return;
  if (!isForeground || settings.isolation === 'worktree' || dirty.length > 0) return;
  await startBranch(run, plan);
  const [here, there] = await Promise.all([fileAt(root, 'HEAD', name), fileAt(root, refOf(branch), name)]);
  if ((here && !there) || (await unlessRefused(switchBranch(root, branch).then(() => true))) === undefined)
    return;
  notice(run, `Ralph has switched your checkout to ${branch}.`);
}

/** Work on top of another PRD's would drag that into its merge, so by default it starts from the base. */
async function confirmStartingPoint(start: Start, plan: PrdPlan): Promise<PrdPlan> {
  if (!plan.start?.isChoice) return plan;
  const question: Question<'base' | 'top'> = {
    problem: { code: 'foreign-branch' },
    message: `${plan.start.because}. Where should ${relativePath(start.project.root, plan.file.path)} start?`,
    choices: [
      { id: 'base', label: `From ${plan.start.base ?? ''}` },
      { id: 'top', label: 'On Top of That Work' },
    ],
    defaultChoice: 'base',
  };
  const isOnTop = start.client.canAsk(question) && (await requireChoice(start, question)) === 'top';
  return isOnTop ? { ...plan, start: undefined } : plan;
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

/** Finds everything that stands in the way of a run. It costs no tokens and changes nothing. */
import { type Agent, usableAgent } from '../../../agents/choose';
import { hasProblem, ifPossible, RalphError } from '../../../base/errors';
import { listed } from '../../../base/text';
import { clashingBranch } from '../../../git/branches';
import { pathMatcher } from '../../../git/paths';
import { uncommittedPaths } from '../../../git/status';
import { gitVersionFault } from '../../../git/version';
import { storyFinder } from '../../../prd/ids';
import { errorsIn } from '../../../prd/lint';
import { parsePrd } from '../../../prd/parse';
import { sandboxObstacle } from '../../../sandbox/obstacle';
import { probeSandbox } from '../../../sandbox/probe';
import { confinementLine } from '../../../sandbox/summary';
import { parseConfig, readConfig } from '../../../workspace/config';
import { NOTHING_MORE } from '../../../workspace/configSchema';
import { findPrds } from '../../../workspace/discover';
import { readDocument, relativePath } from '../../../workspace/files';
import { isTemplate } from '../../../workspace/init';
import { type PrdFile, readPrd } from '../../../workspace/prdFile';
import { invalidPrdError, lintOptionsFor } from '../../../workspace/problems';
import type { Project } from '../../../workspace/project';
import { resolveSettings, type Settings, withAgent } from '../../../workspace/settings';
import { readGit } from '../../branches/readGit';
import { storyViews } from '../../present/stories';
import { unanswered } from '../../protocol/questions';
import type { PrdPlan, RunPreview, RunRequest } from '../../protocol/requests';
import { isInCheckout } from '../../session/managedPaths';
import { assertHoldsNoSecret } from '../../session/committedSecrets';
import type { ProjectContext } from '../../store/journal';
import { busyError } from '../../store/lock';
import { CheckList } from '../../verify/checks';
import { reviews } from '../../verify/review/askReviewer';
import { type CheckoutFiles, readCheckoutFiles } from '../../worktrees/localFiles';
import { lendsCheckout } from '../../worktrees/worktrees';
import type { BuildRun } from '../context';
import { lookWarning } from '../firstLook';
import { missingPrograms } from './missingPrograms';
import { isBatch, planRun } from './plan';
import { ralphsMatcher } from './ralphsFiles';
import { assertRefinable, storyToRefine } from './refinement';
import { hasCommit, repositoryErrors, repositoryQuestion, uncommittedQuestion } from './repository';
import { sandboxWarnings } from './sandbox';
import { tiedToPath } from './tiedToPath';
import { worktreeWarnings } from './worktreeWarnings';
import { isPending } from '../../../prd/model';
import { progressPathFor } from '../../../workspace/progress';
import { locateSpec } from '../../../workspace/specs';

export interface Preflight {
  settings: Settings;
  files: PrdFile[];
  plans: PrdPlan[];
  allPrds: PrdFile[];
  hasCommit: boolean;
  /** Whether a path is Ralph's own, or a spec: neither has to be committed before a run. */
  isRalphs: (path: string) => boolean;
  /** The user's uncommitted changes. */
  dirty: string[];
  checkoutFiles?: CheckoutFiles;
  errors: RalphError[];
  /** Absent where one cannot be used, which matters only to a run that needs them. */
  agents?: Pick<BuildRun, 'agent' | 'reviewer'> & { fallbacks: Agent[] };
  agentErrors: RalphError[];
}

/** Runs a step, and adds a `RalphError` from it to the list. */
function collecting<T>(errors: RalphError[], step: () => T): T | undefined {
  try {
    return step();
  } catch (error) {
    if (!(error instanceof RalphError)) throw error;
    return void errors.push(error);
  }
}

export async function preflight(context: ProjectContext, request: RunRequest): Promise<Preflight> {
  const { project, journal } = context;
  const [errors, agentErrors]: [RalphError[], RalphError[]] = [[], []];
  const defaults = parseConfig('');
  const config = collecting(errors, () => readConfig(project));
  const settings = collecting(errors, () =>
    resolveSettings(project, request.overrides, config ?? defaults),
  ) ?? {
    ...defaults,
    permissions: 'workspace',
    sandbox: 'off',
    isSandboxDefault: true,
    sandboxLists: NOTHING_MORE,
    isSandboxUsers: false,
  };
  const files = request.prds.flatMap(
    (path) => collecting(errors, () => ({ path, prd: readPrd(path, settings) })) ?? [],
  );
  const allPrds = [...files, ...(await findPrds(project)).filter(({ path }) => !request.prds.includes(path))];
  if (journal.state.run) await readGit(context, allPrds);
  for (const file of files) collecting(errors, () => assertRunnable(context, request, settings, file));
  for (const file of files) collecting(errors, () => assertDocumentsReadable(project, file, allPrds));
  // A config that cannot be read may well name the agent.
  const agents = config && collecting(agentErrors, () => agentsFor(project, request, settings));

  const found = {
    settings,
    files,
    allPrds,
    errors,
    agents,
    agentErrors,
    isRalphs: ralphsMatcher(project, files, allPrds),
  };
  const obstacle =
    settings.sandbox !== 'off' && !settings.isSandboxDefault && sandboxObstacle(settings.sandbox);
  if (obstacle) errors.push(new RalphError(obstacle, { code: 'no-sandbox' }));

  const tooOld = await gitVersionFault(project.root);
  if (tooOld) errors.push(new RalphError(tooOld));
  if (tooOld !== undefined || !(await hasCommit(journal)))
    return { ...found, hasCommit: false, dirty: [], plans: files.map((file) => ({ file })) };

  const plans = await planRun(context, request, files);
  const checkoutFiles = await readCheckoutFiles(context, settings).catch((error: unknown) =>
    collecting(errors, () => {
      throw error;
    }),
  );
  errors.push(...(await repositoryErrors(journal.checkout, settings.commit)));
  const checks = files.flatMap(({ prd }) => new CheckList(settings, prd, project).commands(project));
  if (!lendsCheckout(settings)) errors.push(...(await tiedToPath(project, checks)));
  if (!settings.commit && isBatch(request))
    errors.push(
      new RalphError(
        'Ralph has to commit when each PRD gets a branch of its own. Let Ralph commit, or run one PRD.',
        { code: 'needs-commits' },
      ),
    );
  for (const { path, prd } of files) {
    const name = relativePath(project.root, path);
    if (settings.commit && isInCheckout(name) && !pathMatcher(checkoutFiles?.status.ignored ?? [])(name))
      await assertHoldsNoSecret(project.root, 'HEAD', name, prd.text).catch((error: unknown) =>
        collecting(errors, () => {
          throw error;
        }),
      );
    const clash = prd.branch && (await clashingBranch(project.root, prd.branch.value));
    if (clash)
      errors.push(
        new RalphError(
          `Ralph cannot use the PRD's branch ${prd.branch?.value ?? ''}: git does not allow that name while there is a branch ${clash}. Rename one of them.`,
        ),
      );
  }
  const dirty = checkoutFiles
    ? uncommittedPaths(checkoutFiles.status).filter(
        (path) =>
          !found.isRalphs(path) && !pathMatcher(checkoutFiles.environments.map((each) => `${each}/`))(path),
      )
    : [];
  return { ...found, hasCommit: true, plans, dirty, checkoutFiles };
}

function agentsFor({ root }: Project, { prds }: RunRequest, settings: Settings): Preflight['agents'] {
  const agent = usableAgent(settings);
  const isReviewed = prds.some((path) =>
    (['story', 'final'] as const).some((what) => reviews(settings, relativePath(root, path), what)),
  );
  const reviewer = (): Agent => usableAgent(withAgent(settings, settings.reviewer ?? {}));
  // Otherwise it is asked only about changed tests, which the builder's CLI can judge too.
  return {
    agent,
    // Each is its own choice, and takes neither the model nor the arguments of the first.
    fallbacks: settings.fallback.map((choice, index) => {
      const isOwn = choice.agent ?? choice.agentCommand ?? choice.acpCommand;
      const label = `Fallback ${index + 1}`;
      const fallback = usableAgent(
        isOwn ? choice : withAgent(settings, choice),
        `The command of ${label.toLowerCase()}`,
      );
      // Commands have no names, and may hold a key.
      return fallback.adapter ? fallback : { ...fallback, name: `fallback-${index + 1}`, label };
    }),
    reviewer: isReviewed || settings.proof === 'require' ? reviewer() : (ifPossible(reviewer) ?? agent),
  };
}

function assertDocumentsReadable(project: Project, file: PrdFile, allPrds: readonly PrdFile[]): void {
  const specs = file.prd.stories
    .filter(isPending)
    .flatMap(({ specFile }) => (specFile ? locateSpec(project, file.path, specFile.value) : []))
    .flatMap(({ state, path }) => (state === 'found' ? path : []));
  for (const path of [progressPathFor(file, allPrds), ...specs]) readDocument(path);
}

function assertRunnable(
  context: ProjectContext,
  request: RunRequest,
  settings: Settings,
  { path, prd }: PrdFile,
): void {
  const { project, journal } = context;
  const { story: wanted, prds } = request;
  const name = relativePath(project.root, path);
  const errors = errorsIn(prd, lintOptionsFor(project, settings, path));
  if (errors.length > 0) throw invalidPrdError(name, prd, errors);
  if (isTemplate(prd.text))
    throw new RalphError(`${name} is still the template. Write a story in it, or have Ralph plan some.`);
  if (settings.tag !== undefined && prd.options.tag !== settings.tag && prds.length === 1)
    throw new RalphError(`${name} is not a Task Master list, so it has no tags.`);
  if (wanted === undefined && request.refinement !== undefined)
    assertRefinable(context, request, { path, prd });
  if (wanted === undefined) return;
  const story = storyFinder(prd.stories)(wanted);
  const whole = !story && prd.workflow && prd.stories.find(({ id }) => wanted.startsWith(`${id}.`));
  if (!story)
    throw new RalphError(
      `${name} has no story ${wanted}.${whole ? ` Ralph builds ${whole.id} with all its subtasks.` : ''}`,
      { code: 'story-missing' },
    );
  if (request.refinement !== undefined) storyToRefine(context, request, { path, prd });
  const unmet = storyViews(name, prd, journal).find((view) => view.story === story)?.waitsFor ?? [];
  if (unmet.length > 0)
    throw new RalphError(`${story.id} depends on ${unmet.join(', ')}, which must be done first.`);
}

export function previewOf(
  project: Project,
  { agents, settings, plans, files, errors, agentErrors }: Preflight,
  obstacle = settings.sandbox === 'off' ? undefined : sandboxObstacle(settings.sandbox),
): RunPreview {
  const prds = files.length > 0 ? files.map(({ prd }) => prd) : [parsePrd('', 'markdown')];
  const checks = prds.flatMap((prd) => new CheckList(settings, prd, project).commands(project));
  return {
    agent: agents?.agent,
    permissions: settings.permissions,
    sandbox: obstacle ? 'off' : settings.sandbox,
    confinement: confinementLine(settings.sandbox, agents?.agent, obstacle),
    plans,
    checks: [...new Set(checks)],
    errors: [...errors, ...agentErrors],
  };
}

/** Preflight alone. Its errors include what a run would ask about. */
export async function previewRun(context: ProjectContext, request: RunRequest): Promise<RunPreview> {
  const { project, journal } = context;
  const found = await preflight(context, request);
  const obstacle = await probeSandbox(project, found.settings).catch((error: unknown) => {
    if (!(error instanceof RalphError)) throw error;
    if (!found.errors.some((each) => hasProblem(each, 'no-sandbox'))) found.errors.push(error);
    return undefined;
  });
  const preview = previewOf(project, found, obstacle);
  const owner = journal.lockOwner;
  if (!found.hasCommit && !(await hasCommit(journal)))
    preview.errors.push(unanswered(repositoryQuestion(journal)));
  if (found.hasCommit) preview.errors.push(...(await missingPrograms(context, found, preview.checks)));
  preview.warnings = [
    ...found.files.flatMap(
      ({ prd }) => lookWarning({ project, settings: found.settings }, project, prd.stories) ?? [],
    ),
    ...sandboxWarnings(context, found.settings),
    ...(found.checkoutFiles ? await worktreeWarnings(context, found, found.checkoutFiles) : []),
  ];
  const question = uncommittedQuestion(journal, found.settings, found.dirty);
  if (question?.defaultChoice) preview.warnings.push(`${question.message} ${listed(found.dirty)}.`);
  if (owner) preview.errors.push(busyError(owner));
  else if (question && !question.defaultChoice) preview.errors.push(unanswered(question));
  return preview;
}

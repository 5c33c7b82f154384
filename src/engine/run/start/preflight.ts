/** Finds everything that stands in the way of a run. It costs no tokens and changes nothing. */
import { type Agent, usableAgent } from '../../../agents/choose';
import { RalphError } from '../../../base/errors';
import { type Checkout, checkoutAt } from '../../../git/checkout';
import { readStatus, uncommittedPaths } from '../../../git/status';
import { storyFinder } from '../../../prd/ids';
import { errorsIn } from '../../../prd/lint';
import { parseConfig, readConfig } from '../../../workspace/config';
import { findPrds } from '../../../workspace/discover';
import { relativePath } from '../../../workspace/files';
import { type PrdFile, readPrd } from '../../../workspace/prdFile';
import { describeProblems, lintOptionsFor } from '../../../workspace/problems';
import type { Project } from '../../../workspace/project';
import { resolveSettings, type Settings, withAgent } from '../../../workspace/settings';
import { storyViews } from '../../present/stories';
import type { RunRequest } from '../../protocol/requests';
import { Journal } from '../../store/journal';
import { CheckList } from '../../verify/checks';
import { reviews } from '../../verify/review/askReviewer';
import { planRun, type PrdPlan } from './plan';
import { ralphsMatcher } from './ralphsFiles';
import { branchProblems, hasCommit, repositoryProblems } from './repository';

export interface Preflight {
  settings: Settings;
  files: PrdFile[];
  plans: PrdPlan[];
  allPrds: PrdFile[];
  agent?: Agent;
  reviewer?: Agent;
  checkout?: Checkout;
  hasCommit: boolean;
  /** Whether a path is Ralph's own, or a spec: neither has to be committed before a run. */
  isRalphs: (path: string) => boolean;
  /** Uncommitted changes that are in the run's way. */
  dirty: string[];
  /** Each with its way out. */
  problems: string[];
}

export async function preflight(request: RunRequest, journal?: Journal): Promise<Preflight> {
  const { project } = request;
  const problems: string[] = [];
  const noting = <T>(step: () => T): T | undefined => {
    try {
      return step();
    } catch (error) {
      if (!(error instanceof RalphError)) throw error;
      return void problems.push(error.message);
    }
  };
  const defaults = parseConfig('');
  const config = noting(() => readConfig(project));
  const settings = noting(() => resolveSettings(config ?? defaults, request.overrides)) ?? {
    ...defaults,
    permissions: 'workspace',
  };
  const files = request.prds.flatMap((path) => noting(() => ({ path, prd: readPrd(path) })) ?? []);
  const known = journal ?? Journal.of(project);
  for (const file of files) problems.push(...prdProblems(request, settings, file, known));
  // A config that cannot be read may well name the agent.
  const agent = request.settlesOnly === true || !config ? undefined : noting(() => usableAgent(settings));
  const isReviewed = request.prds.some((path) =>
    (['story', 'final'] as const).some((what) => reviews(settings, relativePath(project.root, path), what)),
  );
  const reviewer =
    agent && isReviewed ? noting(() => usableAgent(withAgent(settings, settings.reviewer ?? {}))) : undefined;

  const found = await findPrds(project);
  const allPrds = [...files, ...found.filter(({ path }) => !request.prds.includes(path))];
  const checkout = checkoutAt(project.root);
  const result = {
    settings,
    files,
    allPrds,
    agent,
    reviewer,
    checkout,
    problems,
    isRalphs: ralphsMatcher(request, files, allPrds),
  };
  if (!checkout || !(await hasCommit(checkout)))
    return { ...result, hasCommit: false, dirty: [], plans: files.map((file) => ({ file })) };

  const plans = await planRun(request, settings, files, known);
  const isInPlace = plans.every(({ branch }) => !branch);
  const status = await readStatus(project.root);
  problems.push(...(await repositoryProblems(checkout, settings.commit)));
  if (!settings.commit && (!isInPlace || settings.isolation === 'branch')) {
    problems.push(
      'Work on another branch or in a worktree can only come back as commits. Drop --no-commit, or run one PRD in place.',
    );
  }
  for (const { path, prd } of files) {
    if (prd.branch)
      problems.push(
        ...(await branchProblems(
          project.root,
          status,
          prd.branch.value,
          relativePath(project.root, path),
          isInPlace,
        )),
      );
  }
  return {
    ...result,
    hasCommit: true,
    plans,
    dirty: isInPlace ? uncommittedPaths(status).filter((path) => !result.isRalphs(path)) : [],
  };
}

function prdProblems(
  { project, story: wanted }: RunRequest,
  settings: Settings,
  { path, prd }: PrdFile,
  journal: Journal | undefined,
): string[] {
  const name = relativePath(project.root, path);
  const errors = errorsIn(prd, lintOptionsFor(project, settings, path));
  if (errors.length > 0 || wanted === undefined) return describeProblems(name, prd, errors);
  const story = storyFinder(prd.stories)(wanted);
  if (!story) return [`${name} has no story ${wanted}. "ralph status" lists its stories.`];
  const unmet = storyViews(name, prd, journal).find((view) => view.story === story)?.waitsFor ?? [];
  return unmet.length > 0 ? [`${story.id} depends on ${unmet.join(', ')}, which must be done first.`] : [];
}

/** Every check that the surveyed run would begin with. */
export function checksOf({ files, settings }: Preflight, project: Project): string[] {
  return [...new Set(files.flatMap(({ prd }) => new CheckList(settings, prd, project).commands(project)))];
}

export function describeAll(problems: readonly string[]): string {
  if (problems.length === 1) return problems.join();
  return ['Ralph cannot start:', ...problems.map((problem) => `- ${problem.replaceAll('\n', '\n  ')}`)].join(
    '\n',
  );
}

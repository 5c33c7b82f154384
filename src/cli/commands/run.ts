import { writeProposals } from '../../authoring/proposal';
import { canReconcile } from '../../authoring/reconcile';
import { planTask, taskOverrides } from '../../authoring/task';
import { RalphError } from '../../base/errors';
import type { RunRequest } from '../../engine/protocol/requests';
import { runLoop, type RunResult } from '../../engine/run/run';
import { recoverIfCrashed } from '../../engine/run/start/recover';
import { findPrds, hasPendingStories } from '../../workspace/discover';
import { readPrdIfPossible } from '../../workspace/prdFile';
import { type Project, projectAt } from '../../workspace/project';
import { withoutTwins } from '../../workspace/twins';
import { confirm, hasTerminal } from '../ask';
import { choosePrd, namedPrds, NO_PRD } from '../choosePrd';
import { confirmPlan } from '../confirmPlan';
import { EXIT_CODES } from '../exitCodes';
import { overridesOf, type RunFlags, wholeNumber } from '../flags';
import { print, printError, shownPath } from '../output';
import { readOnlyAgentRequest, printDiff } from '../propose';
import { COMPLETE, RunDisplay } from '../runDisplay';
import { terminalHost } from '../terminalHost';

const DEFAULT_BUILD_ATTEMPTS = 5;

export async function run(paths: string[], flags: RunFlags): Promise<number> {
  const project = projectAt('.');
  // An agent may have deleted the PRD before a crash.
  for (const line of await recoverIfCrashed(project)) printError(line);
  if (flags.task !== undefined) return runTask(project, paths, flags.task, flags);
  const prds = await prdsToRun(project, paths, flags);
  if (flags.story !== undefined && prds.length > 1)
    throw new RalphError('--story needs one PRD. Name the one that holds the story.');
  const onOwnBranches = prds.length > 1 || flags.all === true || flags.afresh;
  const request = {
    project,
    prds,
    story: flags.story,
    overrides: overridesOf(flags),
    onOwnBranches,
    startsAfresh: flags.afresh,
  };
  if (prds.length > 1 && !flags.json) request.prds = await confirmPlan(request, flags.yes);
  if (request.prds.length === 0) throw new RalphError('Nothing was run.');
  return runToTheEnd(request, flags);
}

async function runTask(project: Project, paths: string[], task: string, flags: RunFlags): Promise<number> {
  if (paths.length > 0 || (flags.prd ?? flags.all ?? flags.story) !== undefined)
    throw new RalphError('--task writes a PRD of its own. Name no PRD or story beside it.');
  const proposal = await planTask(readOnlyAgentRequest(project, flags), task, true);
  if (!flags.json) printDiff(proposal);
  if (hasTerminal() && !(await confirm('Run these stories?', flags.yes))) return EXIT_CODES.unfinished;
  writeProposals([proposal]);
  return runToTheEnd(
    { project, prds: [proposal.path], overrides: taskOverrides(project, overridesOf(flags)) },
    flags,
  );
}

async function runToTheEnd(request: RunRequest, flags: RunFlags): Promise<number> {
  const { isAllDone, outcome } = await runAndShow(request, flags);
  if (flags.json) return EXIT_CODES[outcome];
  for (const file of request.prds.flatMap((path) => readPrdIfPossible(path) ?? []).filter(canReconcile)) {
    print(`"ralph reconcile ${shownPath(file.path)}" updates its design document with what was built.`);
  }
  if (isAllDone) print(COMPLETE);
  return EXIT_CODES[outcome];
}

export function build(words: string[], flags: RunFlags): Promise<number> {
  const limit = words.find((word) => /^-?[\d.]+$/.test(word));
  const maxIterations =
    limit === undefined ? (flags.maxIterations ?? DEFAULT_BUILD_ATTEMPTS) : wholeNumber(limit);
  return run(
    words.filter((word) => word !== limit),
    { ...flags, maxIterations },
  );
}

export async function runAndShow(
  request: RunRequest,
  { json, yes }: Pick<RunFlags, 'json' | 'yes'>,
): Promise<RunResult> {
  const display = new RunDisplay(json);
  const result = await runLoop(request, terminalHost(yes, display.aside), display.follow).finally(() =>
    display.close(),
  );
  const { hasStarted, outcome, message } = result;
  if (!hasStarted && json)
    process.stdout.write(
      `${JSON.stringify({ type: 'runEnded', time: new Date().toISOString(), outcome, message })}\n`,
    );
  if (!hasStarted) printError(message);
  return result;
}

async function prdsToRun(project: Project, paths: string[], flags: RunFlags): Promise<string[]> {
  const named = namedPrds(project, paths, flags);
  if (!flags.all) return named.length > 0 ? named : [(await choosePrd(project, undefined, flags)).path];
  const files = withoutTwins(await findPrds(project)).filter(
    ({ prd }) => prd.stories.length > 0 || prd.findings.length > 0,
  );
  const pending = files.filter((file) => hasPendingStories(file) || file.prd.stories.length === 0);
  const all = [
    ...new Set([...named, ...(pending.length > 0 ? pending : files.slice(0, 1)).map(({ path }) => path)]),
  ];
  if (all.length === 0) throw new RalphError(NO_PRD);
  return all;
}

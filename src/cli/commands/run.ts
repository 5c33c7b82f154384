import { writeProposals } from '../../authoring/proposal';
import { planTask, taskOverrides } from '../../authoring/task';
import { RalphError } from '../../base/errors';
import { timeText } from '../../base/time';
import { openProject, type RalphProject } from '../../engine';
import type { RunRequest } from '../../engine/protocol';
import { findPrds, hasPendingStories } from '../../workspace/discover';
import type { Project } from '../../workspace/project';
import type { Overrides } from '../../workspace/runOptions';
import { withoutTwins } from '../../workspace/twins';
import { confirm, hasTerminal, interruption } from '../ask';
import { choosePrd, namedPrds, noPrdMessage } from '../choosePrd';
import { chooseStory, lastPrds } from '../chooseStory';
import { confirmPlan } from '../confirmPlan';
import { EXIT_CODES } from '../exitCodes';
import { overridesOf, type RunFlags, wholeNumber } from '../flags';
import { print, printError, shownPath } from '../output';
import { printDiff, readOnlyAgentRequest } from '../propose';
import { finishRun, showRun } from '../showRun';
import { inTerminal } from '../terminalClient';

const DEFAULT_BUILD_ATTEMPTS = 5;

export async function run(paths: string[], flags: RunFlags): Promise<number> {
  const ralph = openProject('.');
  // An agent may have deleted the PRD before a crash.
  for (const line of await ralph.recover(interruption())) printError(line);
  if (flags.task !== undefined) return runTask(ralph, paths, flags.task, flags);
  // A story that is to join the run at work is looked for in that run's PRDs.
  const queued =
    flags.story !== undefined &&
    paths.length === 0 &&
    ralph.isLive &&
    (await chooseStory(flags.story, flags));
  const prds = queued ? [queued.file.path] : await prdsToRun(ralph.project, paths, flags);
  if (flags.story !== undefined && prds.length > 1)
    throw new RalphError('--story needs one PRD. Name the one that holds the story.');
  const onOwnBranches = prds.length > 1 || flags.all === true || flags.afresh;
  const request = {
    prds,
    story: flags.story,
    overrides: overridesOf(flags),
    onOwnBranches,
    startsAfresh: flags.afresh,
    opensPullRequest: flags.pr,
  };
  if (prds.length > 1 && !flags.json) request.prds = await confirmPlan(ralph, request, flags.yes);
  if (request.prds.length === 0) throw new RalphError('Nothing was run.');
  return startRun(ralph, request, flags);
}

export async function refine(id: string | undefined, flags: RunFlags & { note: string }): Promise<number> {
  if (id === undefined) return continuePrd(flags, { refinement: flags.note });
  for (const line of await openProject('.').recover(interruption())) printError(line);
  const { ralph, file, view } = await chooseStory(id, flags);
  const { optional } = ralph.state.prds.get(view.ref.prd)?.settings ?? {};
  const overrides = overridesOf({
    ...flags,
    tag: file.prd.options.tag,
    optional: flags.optional ?? optional,
  });
  return startRun(
    ralph,
    { prds: [file.path], story: view.story.id, refinement: flags.note, overrides },
    flags,
  );
}

export function sync(named: string | undefined, flags: RunFlags & { follow?: boolean }): Promise<number> {
  return continuePrd({ ...flags, prd: named ?? flags.prd }, { sync: flags.follow ? 'follow' : 'once' });
}

/** More work on the PRD that is named, or else on that of the last run. */
async function continuePrd(flags: RunFlags, work: Pick<RunRequest, 'refinement' | 'sync'>): Promise<number> {
  const ralph = openProject('.');
  for (const line of await ralph.recover(interruption())) printError(line);
  const prds = (await lastPrds(ralph, flags)).map(({ path }) => path);
  if (prds.length > 1)
    throw new RalphError(`Name one of these PRDs with --prd: ${prds.map(shownPath).join(', ')}.`);
  return startRun(ralph, { prds, overrides: overridesOf(flags), ...work }, flags);
}

export async function startRun(ralph: RalphProject, given: RunRequest, flags: RunFlags): Promise<number> {
  const request = { ...given, startsAt: flags.at };
  if (!flags.detach) return showRun(ralph, flags, (client) => ralph.start(request, client));
  const result = await inTerminal(ralph, { ...flags, follows: 'questions' }, (client) =>
    ralph.startInBackground(request, client),
  );
  if (result) return finishRun(ralph, result, flags);
  if (flags.json) print(JSON.stringify(ralph.state.run?.start));
  else
    print(
      `The run ${flags.at ? `will start in the background on ${timeText(flags.at)}` : 'has started in the background'}. "ralph watch" shows it, and "ralph stop" ends it.`,
    );
  for (const { message } of ralph.state.run?.notices ?? []) printError(message);
  return 0;
}

async function runTask(ralph: RalphProject, paths: string[], task: string, flags: RunFlags): Promise<number> {
  if (paths.length > 0 || (flags.prd ?? flags.all ?? flags.story) !== undefined)
    throw new RalphError('--task writes a PRD of its own. Do not name a PRD or a story too.');
  const { project } = ralph;
  const proposal = await planTask(readOnlyAgentRequest(project, flags), task, true);
  if (!flags.json) printDiff(proposal);
  if (hasTerminal() && !(await confirm('Run these stories?', flags.yes))) return EXIT_CODES.unfinished;
  writeProposals([proposal]);
  const request = {
    prds: [proposal.path],
    overrides: taskOverrides(project, overridesOf(flags)),
    opensPullRequest: flags.pr,
  };
  return startRun(ralph, request, flags);
}

export function build(words: string[], flags: RunFlags & Pick<Overrides, 'maxIterations'>): Promise<number> {
  const limit = words.find((word) => /^-?[\d.]+$/.test(word));
  const maxIterations =
    limit === undefined ? (flags.maxIterations ?? DEFAULT_BUILD_ATTEMPTS) : wholeNumber(limit);
  const limited = { ...flags, maxIterations };
  return run(
    words.filter((word) => word !== limit),
    limited,
  );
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
  if (all.length === 0) throw new RalphError(noPrdMessage());
  return all;
}

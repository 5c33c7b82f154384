/** Starts and resumes runs, and afterwards takes up the stories that were queued meanwhile. */
import { resolve } from 'node:path';
import { hasProblem, RalphError } from '../../base/errors';
import { AGENT_NAMES } from '../../workspace/agentNames';
import { readConfig } from '../../workspace/config';
import { relativePath } from '../../workspace/files';
import type { Overrides } from '../../workspace/runOptions';
import { readPrdIfPossible } from '../../workspace/prdFile';
import type { Project } from '../../workspace/project';
import { withOverrides } from '../../workspace/settings';
import { whenTakenUp } from '../present/runStatus';
import { storyViews, workState } from '../present/stories';
import type { EventOf } from '../protocol/events';
import type { RunResult } from '../protocol/outcome';
import type { RunClient, RunRequest } from '../protocol/requests';
import { chosenSettings } from '../protocol/state';
import { awaitsLanding, type StoryRecord } from '../protocol/storyRecord';
import type { StoryRef } from '../protocol/values';
import { confirmRecorded } from '../run/ask';
import { assertAskedByUser } from '../run/askedByUser';
import { orRefusal, runApproval, runBuild } from '../run/run';
import { requestRefinement, storyToRefine } from '../run/start/refinement';
import { WORST_FIRST } from '../run/summary';
import { notice, type ProjectContext } from '../store/journal';
import { rememberCommands } from '../store/knownCommands';
import { findStory, type StoryName } from './findStory';
import { isRunAtWork } from './steer';
import { listed } from '../../base/text';
import { storyFinder } from '../../prd/ids';

export function start(context: ProjectContext, request: RunRequest, client: RunClient): Promise<RunResult> {
  return orRefusal(client, async () =>
    startOrQueue(context, await withBuildersChoices(context, request, client), client),
  );
}

/** Later work on a PRD uses the agent and the checks that built it, unless the user says otherwise. */
async function withBuildersChoices(
  context: ProjectContext,
  request: RunRequest,
  client: RunClient,
): Promise<RunRequest> {
  const { project, journal } = context;
  const { lastBuild, settings } =
    journal.state.prds.get(relativePath(project.root, request.prds[0] ?? '')) ?? {};
  if (!lastBuild || (request.sync ?? request.refinement) === undefined) return request;
  const { agentCommand, acpCommand, model, agentArgs } = lastBuild.request?.overrides ?? {};
  const agent = AGENT_NAMES.find((name) => name === lastBuild.agent);
  const recorded = {
    ...settings,
    commit: request.sync ? true : undefined,
    agent,
    agentCommand,
    acpCommand,
    model,
    agentArgs,
  };
  const overrides = withOverrides(recorded, request.overrides);
  if (journal.isInRepository) rememberCommands(journal, request.overrides);
  return { ...request, overrides: await confirmRecorded({ journal, client }, overrides) };
}

async function startOrQueue(
  context: ProjectContext,
  request: RunRequest,
  client: RunClient,
): Promise<RunResult> {
  const { project, journal } = context;
  const [path] = request.prds;
  const waiting = path && noteForBlockedStory(context, path, request);
  if (waiting) return waiting;
  if (path && request.story !== undefined && isRunAtWork(journal)) {
    const story = request.story;
    const result = await orRefusal(client, () =>
      Promise.resolve(queueForRun(context, { prd: relativePath(project.root, path), story }, request)),
    );
    // The run may have ended just then, without seeing the story.
    if (isRunAtWork(journal)) return result;
  }
  return thenQueued(context, client, async () => {
    const result = await runBuild({ ...context, client, request });
    if (!hasProblem(result, 'starts-again')) return result;
    // What the config now says about isolation is the user's latest word.
    const again = {
      ...request,
      startsAt: undefined,
      refinement: request.story === undefined ? request.refinement : undefined,
      isResumed: true,
    };
    return runBuild({
      ...context,
      client,
      request:
        readConfig(project).isolation === 'none'
          ? { ...again, overrides: { ...request.overrides, isolation: undefined } }
          : again,
    });
  });
}

/** A story that cannot start yet keeps the note for when it can. */
function noteForBlockedStory(
  context: ProjectContext,
  path: string,
  request: RunRequest,
): RunResult | undefined {
  const { story, refinement, overrides } = request;
  const file =
    story !== undefined &&
    refinement !== undefined &&
    context.journal.isInRepository &&
    readPrdIfPossible(path, overrides);
  const view = file && storyFinder(file.prd.stories)(story) && storyToRefine(context, request, file);
  if (!view || view.state !== 'blocked') return undefined;
  requestRefinement(context.journal, view, refinement);
  const message = `${view.story.id} waits for ${listed(view.waitsFor)}. Its agent will get your note.`;
  return { outcome: 'unfinished', message, problems: [{ code: 'queued' }], hasStarted: false };
}

function queueForRun(context: ProjectContext, ref: StoryName, request: RunRequest): RunResult {
  const { overrides, refinement } = request;
  const { view, file } = findStory(context, ref);
  const views = storyViews(ref.prd, file.prd, context.journal);
  const { id } = view.story;
  if (refinement !== undefined)
    requestRefinement(context.journal, storyToRefine(context, request, file), refinement);
  else if (workState(view) === 'done')
    return { outcome: 'complete', message: `${id} is done already.`, hasStarted: false };

  const unmet = view.story.dependsOn.filter(({ story }) => {
    const other = views.find((each) => each.story === story);
    return other?.state !== 'done' && other?.state !== 'running' && !other?.isQueued;
  });
  if (unmet.length > 0 && view.state !== 'done')
    throw new RalphError(
      `${id} depends on ${unmet.map(({ story, value }) => story?.id ?? value).join(', ')}, which must be done first.`,
    );
  assertAskedByUser(context.journal);
  rememberCommands(context.journal, overrides);
  const isRunning = workState(view) === 'running';
  if (!isRunning) context.journal.append({ type: 'storyQueued', ...view.ref, overrides });
  const message = isRunning
    ? `${id} is being built right now.${refinement === undefined ? '' : ' Your note counts once that has ended.'}`
    : `${id} is queued. ${whenTakenUp(context.journal.state, view.ref)}`;
  return { outcome: 'unfinished', message, problems: [{ code: 'queued' }], hasStarted: false };
}

/** Carries on the last run. */
export function resume(context: ProjectContext, client: RunClient, changes?: Overrides): Promise<RunResult> {
  return orRefusal(client, async () =>
    start(context, await requestToResume(context, client, changes), client),
  );
}

/** The last run's own request. `changes` beat what it recorded. */
export async function requestToResume(
  context: ProjectContext,
  client: RunClient,
  changes: Overrides = {},
): Promise<RunRequest> {
  const { project, journal } = context;
  journal.sync();
  const last = journal.state.lastBuild;
  if (!last || (last.end?.outcome === 'complete' && journal.state.queue.size === 0))
    throw new RalphError(
      `No run is working in this checkout, and ${last ? 'the last one finished' : 'there is no earlier run to resume'}.`,
      { code: 'no-run' },
    );
  const recorded = requestOf(project, last.start);
  rememberCommands(journal, changes);
  const overrides = withOverrides(recorded.overrides, changes);
  if (
    last.start.agent === 'command' &&
    !(overrides.agentCommand ?? overrides.agent ?? readConfig(project).agentCommand)
  )
    throw new RalphError(
      'The last run did not record its agent command. Start a new run, which continues from its work.',
      { code: 'no-run' },
    );
  const confirmed = await confirmRecorded({ journal, client }, overrides);
  // A story that failed is tried again, whether the run was started for it or took it from the queue.
  for (const { prd, story, key, overrides: own } of last.queued)
    if (journal.state.recordOf({ prd, key })?.state === 'failed')
      journal.append({ type: 'storyQueued', prd, story, key, overrides: own });
  return { ...recorded, overrides: confirmed, isResumed: true };
}

function requestOf({ root }: Project, start: EventOf<'runStarted'>): RunRequest {
  const { prds, request, agent } = start;
  // An older journal has only a part of the request.
  const older = {
    overrides: { ...chosenSettings(start), agent: AGENT_NAMES.find((name) => name === agent) },
  };
  return {
    ...(request ?? older),
    prds: prds.map((name) => resolve(root, name)),
    startsAfresh: false,
    isBackground: undefined,
  };
}

/**
 * Does `first`, and then gives each story that is still queued a run of its own. It looks at the queue after the
 * lock is released, so whoever queued a story while the lock was held can rely on it. The worst result counts.
 */
export async function thenQueued(
  context: ProjectContext,
  client: RunClient,
  first: () => Promise<RunResult>,
  leftAlone: Iterable<EventOf<'storyQueued'>> = [],
): Promise<RunResult> {
  const { journal } = context;
  const tried = new Set(leftAlone);
  let result = await first();
  if (!result.hasStarted) return result;
  let mayBuild = !hasProblem(result, 'limit-reached', 'fatal-agent-error');
  const count = ({ story }: StoryRef, next: RunResult): void => {
    mayBuild &&= next.outcome !== 'stopped' && !hasProblem(next, 'limit-reached', 'fatal-agent-error');
    result = worseOf(result, next.hasStarted ? next : refusalFor(context, story, next));
  };
  while (result.outcome !== 'stopped') {
    journal.sync();
    const [record, entry] = [...journal.state.queue].find(([, each]) => !tried.has(each)) ?? [];
    if (!record || !entry) break;
    tried.add(entry);
    const isApproved = awaitsLanding(record);
    if (isApproved) count(entry, await runApproval(context, client, record.ref));
    const request = mayBuild && (isApproved ? restOfPrd(context, record) : storyRequest(context, entry));
    if (request) count(entry, await runRecorded(context, client, request));
  }
  return result;
}

function runRecorded(context: ProjectContext, client: RunClient, request: RunRequest): Promise<RunResult> {
  return orRefusal(client, async () => {
    const overrides = await confirmRecorded({ ...context, client }, request.overrides);
    return runBuild({ ...context, client, request: { ...request, overrides, isResumed: true } });
  });
}

function worseOf(earlier: RunResult, later: RunResult): RunResult {
  return WORST_FIRST.indexOf(later.outcome) < WORST_FIRST.indexOf(earlier.outcome) || !later.hasStarted
    ? { ...later, isAllDone: false }
    : earlier;
}

function refusalFor(context: ProjectContext, story: string, result: RunResult): RunResult {
  const message = `Ralph could not continue with ${story}. ${result.message}`;
  notice(context, message);
  return { ...result, message, outcome: result.outcome === 'stopped' ? 'stopped' : 'unfinished' };
}

/** The last request for this PRD, narrowed to it. */
function lastRequestFor({ project, journal }: ProjectContext, prd: string): RunRequest | undefined {
  const last = journal.state.prds.get(prd)?.lastBuild;
  if (!last?.request) return undefined;
  const request = { ...requestOf(project, last), sync: undefined, refinement: undefined };
  // Among several PRDs, `parallel` counted PRDs and not stories.
  const parallel = last.prds.length > 1 ? undefined : request.overrides.parallel;
  return { ...request, prds: [resolve(project.root, prd)], overrides: { ...request.overrides, parallel } };
}

/** Where the story was queued without an agent, it gets its PRD's last one, or else that of the run before. */
function storyRequest(
  context: ProjectContext,
  { prd, story, overrides = {} }: EventOf<'storyQueued'>,
): RunRequest {
  const { agent, agentCommand, acpCommand, model, sandbox } =
    context.journal.state.lastBuild?.start.request?.overrides ?? {};
  const base = lastRequestFor(context, prd)?.overrides ?? { agent, agentCommand, acpCommand, model, sandbox };
  return { prds: [resolve(context.project.root, prd)], story, overrides: withOverrides(base, overrides) };
}

/** After an approval, a PRD that was being built as a whole goes on. */
function restOfPrd(context: ProjectContext, { ref, state }: StoryRecord): RunRequest | undefined {
  const request = lastRequestFor(context, ref.prd);
  const file = readPrdIfPossible(resolve(context.project.root, ref.prd), request?.overrides);
  const hasWork =
    file && storyViews(ref.prd, file.prd, context.journal).some((view) => view.state === 'pending');
  return state === 'done' && request?.story === undefined && hasWork ? request : undefined;
}

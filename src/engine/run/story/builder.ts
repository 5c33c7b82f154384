/** The agent's turn: it gets its worktree and its prompt, and what it leaves there becomes the story's candidate. */
import { posix } from 'node:path';
import { readVerdict, type Verdict } from '../../../agents/verdict';
import { safeName } from '../../../base/text';
import { hasKeptHistory } from '../../../git/ownRepository';
import { pathMatcher } from '../../../git/paths';
import { changesIn } from '../../../git/trees';
import { statOf } from '../../../git/workingFiles';
import { writeBytes } from '../../../workspace/files';
import { takeAgentsEdits } from '../../landing/agentsPrd';
import { makeCandidate } from '../../landing/candidate';
import { leftOutOf } from '../../landing/keep';
import type { OpenStory } from '../../landing/openStory';
import type { Review } from '../../protocol/values';
import { isManaged } from '../../session/managedPaths';
import { type AgentFolder, sharePictures, withAgentFolder } from '../../store/agentFolder';
import { inStep } from '../../store/step';
import type { Transcript } from '../../store/transcript';
import type { Builder } from '../../verify/gates';
import type { Visit } from '../../verify/visits/replay';
import { reportSetUpFailure } from '../../worktrees/setUp';
import type { Work, Worktree } from '../../worktrees/worktree';
import type { Run, StoryRun } from '../context';
import { type HookName, runHook } from '../hooks';
import { type EarlierWork, lastFailed } from '../prompt/attempts';
import { promptInput } from '../prompt/input';
import { buildPrompt } from '../prompt/prompt';
import { readReferences, type References } from '../references';
import { takesVisits, visitsIn, withVisitTries } from './agentsVisits';
import { agentEnvironment, callAgent } from './callAgent';

export interface Attempt {
  number: number;
  isLast: boolean;
  log: Transcript;
  memory: StoryMemory;
}

/** What lasts from one attempt at a story to the next. */
export class StoryMemory {
  /** The files that the user's hooks have written. */
  readonly byHooks = new Set<string>();
  /** The reviewer's approvals, by the question. */
  readonly answers = new Map<string, Review>();
  /** The tests that the agents have named. A retry that fixes a detail often names none. */
  readonly tests: Verdict['tests'] = new Map();
  visits: Visit[] = [];
}

export interface Turn {
  result: Awaited<ReturnType<typeof callAgent>>;
  verdict: Verdict;
  pictures?: string[];
  builder: Builder;
  references: References;
}

export async function callBuilder(storyRun: StoryRun, open: OpenStory, attempt: Attempt): Promise<Turn> {
  const { run, story, ref, paths, checks } = storyRun;
  const { number, log, memory } = attempt;
  const { byHooks } = memory;
  const { agent: worktree } = open.slot;
  const earlier = earlierWork(storyRun, open, number);
  const references = await prepareWorktree(storyRun, open, attempt);
  const { parent } = open.candidate;
  const readWork = (): Promise<Work> => readAgentsWork(storyRun, open);
  await runStoryHook(storyRun, open, 'on-start', { byHooks, log });

  const started = Date.now();
  const call = (folder: AgentFolder, command?: string): Promise<Turn['result']> =>
    callAgent(storyRun, worktree, {
      role: 'build',
      promptFor: async (agent, isRepeat) => {
        const changes = isRepeat
          ? await changesIn(run.project.root, { from: parent, to: (await readWork()).tree })
          : earlier.changes;
        const visits =
          command === undefined ? undefined : { EVIDENCE_DIR: folder.evidence, TRY_COMMAND: command };
        const [picture] = sharePictures(run.journal, folder, [
          lastFailed(earlier.attempts)?.end?.failure?.picture,
        ]);
        return buildPrompt(
          { ...promptInput(storyRun, worktree), agent, visits },
          { ...earlier, changes, isResumed: earlier.isResumed && !isRepeat, log: folder.lastLog, picture },
        );
      },
      isLastAttempt: attempt.isLast,
      log,
      attempt: { ref, number },
      folder,
    });
  const { result, pictures } = await withAgentFolder(run.journal, log, earlier.log, async (folder) => {
    const answer = await (takesVisits(run, story, worktree) || memory.visits.length > 0
      ? withVisitTries(run, worktree, folder, memory.visits, (command) => call(folder, command))
      : call(folder));
    memory.visits = visitsIn(folder);
    return answer;
  });

  const changed = worktree.restoreGiven();
  const [work, hasHistory] = await Promise.all([readWork(), hasKeptHistory(worktree.root, parent)]);
  const commands = checks.commands(worktree, story);
  for (const command of commands) run.worktrees.source.commands.add(command);
  open.leftOut = [...work.leftOut, ...work.nested, ...editedCopies(worktree, started)];
  open.candidate = await makeCandidate(run, open.slot, { parent }, work.tree);
  await worktree.leave();
  takeAgentsEdits(open, {
    given: references.forAgent,
    changed,
    ids: run.journal.state.idsBuiltWith(ref),
    mayFormatPrd: earlier.mayFormatPrd === true,
  });
  if (changed.has(paths.prd)) references.forChecks = (await readReferences(storyRun)).forChecks;

  const builder = { ...work, worktree, started, checks: commands, byHooks, isRewound: !hasHistory };
  const verdict = readVerdict(result.finalText, result.prompt);
  for (const [criterion, tests] of verdict.tests) memory.tests.set(criterion, tests);
  return { result, verdict: { ...verdict, tests: new Map(memory.tests) }, pictures, builder, references };
}

async function prepareWorktree(
  storyRun: StoryRun,
  open: OpenStory,
  { number, log }: Attempt,
): Promise<References> {
  const { run, story, ref, target, checks } = storyRun;
  const { agent: worktree } = open.slot;
  const { commit, parent, changes } = open.candidate;
  await worktree.leave();
  if (number > 1) run.worktrees.source.refresh();
  const references = await readReferences(storyRun);
  const branch = run.settings.isolation === 'branch' ? `ralph/${safeName(story.id)}` : target.branch;
  const continues = number > 1 && (changes.length > 0 || commit !== parent);
  const failure = await worktree.checkOut(commit, {
    head: parent,
    branch,
    given: references.forAgent,
    continues,
    log,
  });
  if (changes.length === 0) reportSetUpFailure(run, failure);
  if (number === 1 && changes.length > 0)
    for (const [path, bytes] of leftOutOf(run.journal, run.journal.state.recordOf(ref)?.kept))
      if (!statOf(worktree.root, path)) writeBytes(worktree.pathOf(path), bytes);
  open.handToAgent(checks.outputs);
  return references;
}

/** The agent may have run the checks too, whose output is no work of its own. */
function readAgentsWork({ paths, checks }: StoryRun<Run>, { slot, candidate }: OpenStory): Promise<Work> {
  const isOutput = pathMatcher(checks.outputs);
  return slot.agent.readWork(
    candidate.parent,
    ({ path, kind }) => isManaged(paths, path) || (kind === 'added' && isOutput(path)),
  );
}

/** Such as a line that the agent has added to its copy of `.env`. */
function editedCopies({ root, localPaths }: Worktree, since: number): string[] {
  return localPaths.filter(
    (path) => !path.endsWith('/') && Number(statOf(root, path)?.mtimeMs ?? 0) >= since,
  );
}

function earlierWork(
  { run, ref, paths, checks }: StoryRun,
  { candidate }: OpenStory,
  number: number,
): EarlierWork {
  const record = run.journal.state.recordOf(ref);
  // The last one is this attempt itself.
  const attempts = record?.unlanded.slice(0, -1) ?? [];
  const failures = [checks.inherited, ...attempts.map(({ end }) => end?.failure)];
  return {
    attempts,
    changes: candidate.changes,
    isResumed: number === 1,
    inherited: checks.inherited,
    log: lastFailed(attempts)?.start.log ?? checks.inherited?.log,
    kept: record?.kept?.to.slice(0, 12),
    mayFormatPrd: failures.some((failure) => failure?.detail?.includes(posix.basename(paths.prd))),
  };
}

/** Runs `on-start` or `on-complete` in the agent's worktree. Given `byHooks`, it adds the files that the hook changes. */
async function runStoryHook(
  storyRun: StoryRun,
  open: OpenStory,
  name: HookName,
  call: { log: Transcript; byHooks?: Set<string>; outcome?: string },
): Promise<void> {
  const { run, ref } = storyRun;
  const { log, byHooks, outcome } = call;
  if (!run.templates.hooks.has(name)) return;
  const number = run.journal.state.recordOf(ref)?.attempts.at(-1)?.start.attempt ?? 1;
  const env = {
    ...agentEnvironment(storyRun, open.slot.agent, 'build', { ref, number }),
    RALPH_OUTCOME: outcome,
  };
  const before = byHooks && (await readAgentsWork(storyRun, open));
  await runHook(run, name, { cwd: open.slot.agent.folder, env, log });
  const range = before && { from: before.tree, to: (await readAgentsWork(storyRun, open)).tree };
  for (const { path } of range ? await changesIn(run.project.root, range) : []) byHooks?.add(path);
}

/** Between two attempts, what it writes stays with the story. After a story that has landed, it sees that commit. */
export async function runCompleteHook(
  storyRun: StoryRun,
  open: OpenStory,
  outcome: string | undefined,
  byHooks?: Set<string>,
): Promise<void> {
  const { run, name, target } = storyRun;
  const { agent: worktree } = open.slot;
  if (!run.templates.hooks.has('on-complete')) return;
  const { commit, parent } = open.candidate;
  await worktree.leave();
  const options = {
    branch: target.branch,
    given: (await readReferences(storyRun)).forAgent,
    continues: true,
  };
  if (byHooks) await worktree.checkOut(commit, { ...options, head: parent });
  else if (!run.worktrees.isLent) await worktree.checkOut(await target.tip(), options);
  await inStep(run, name, 'Hook', (log) =>
    runStoryHook(storyRun, open, 'on-complete', { log, byHooks, outcome }),
  );
  if (byHooks)
    open.candidate = await makeCandidate(
      run,
      open.slot,
      { parent },
      (await readAgentsWork(storyRun, open)).tree,
    );
}

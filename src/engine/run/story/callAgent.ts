/** Starts an agent, and deals with every error that is not the story's fault. */
import type { Access } from '../../../agents/adapter';
import type { AgentResult } from '../../../agents/call';
import type { Agent } from '../../../agents/choose';
import type { AgentError, ErrorClass } from '../../../agents/errors';
import { fatalError } from '../../../agents/fatalError';
import { runConfined, type Fallback } from '../../../agents/runConfined';
import { RalphError } from '../../../base/errors';
import { count, listed } from '../../../base/text';
import { timeText } from '../../../base/time';
import { ownRepositoryEnvironment } from '../../../git/ownRepository';
import { droppedLine } from '../../../sandbox/summary';
import { statOf } from '../../../git/workingFiles';
import { maskSecrets } from '../../../secrets/secrets';
import { RunEnd } from '../../protocol/outcome';
import type { StoryRef } from '../../protocol/values';
import type { AgentFolder } from '../../store/agentFolder';
import { notice } from '../../store/journal';
import type { AgentLog } from '../../store/transcript';
import type { Worktree } from '../../worktrees/worktree';
import { limitReached } from '../budget';
import type { BuildRun, PrdRun, Run } from '../context';
import { nextTry } from './backoff';

const DAY_MS = 24 * 60 * 60 * 1000;

/** Which attempt at which story. */
export interface AttemptId {
  ref: StoryRef;
  number: number;
}

export interface AgentCall {
  role: 'build' | 'review';
  /** It is made anew for each agent, which may find another's unfinished work in the files. */
  promptFor: (agent: Agent, isRepeat: boolean) => string | Promise<string>;
  isLastAttempt?: boolean;
  log: AgentLog;
  /** Absent where the call is about no single story. */
  attempt?: AttemptId;
  folder?: AgentFolder;
}

/** What agents and hooks are told. */
export function agentEnvironment(
  { run, paths }: PrdRun<Run>,
  worktree: Worktree,
  role: string,
  attempt?: AttemptId,
): NodeJS.ProcessEnv {
  return {
    ...worktree.env,
    RALPH_STORY_ID: attempt?.ref.story ?? '',
    RALPH_STORY_IDS: attempt ? run.journal.state.idsBuiltWith(attempt.ref).join(' ') : '',
    RALPH_ATTEMPT: String(attempt?.number ?? 1),
    RALPH_PRD_PATH: worktree.pathOf(paths.prd),
    RALPH_ROLE: role,
    RALPH_RUN_ID: run.id,
  };
}

/** At a usage limit or an outage, a fallback takes over or Ralph waits. Neither costs an attempt. */
export async function callAgent(
  prdRun: PrdRun,
  worktree: Worktree,
  { role, promptFor, isLastAttempt, log, attempt, folder }: AgentCall,
): Promise<AgentResult & { agent: Agent; prompt: string }> {
  const { run } = prdRun;
  const { settings, control, budget, roster } = run;
  const order = roster.orderFor(role === 'build' ? run.agent : run.reviewer, isLastAttempt);
  const access: Access = role === 'build' ? settings.permissions : 'read-only';
  const trouble = { since: 0, tries: 0 };
  for (let isRepeat = false; ; isRepeat = true) {
    const agent = roster.free(order) ?? roster.soonest(order) ?? run.agent;
    if (role === 'build' && agent !== run.agent) log.line(`${agent.label} builds this attempt.`);
    const prompt = maskSecrets(await promptFor(agent, isRepeat));
    const fallback = loginFallback(run, worktree, agent);
    const result = await runConfined(
      {
        agent,
        prompt,
        access,
        cwd: worktree.folder,
        env: {
          ...agentEnvironment(prdRun, worktree, role, attempt),
          ...(!run.worktrees.isLent && ownRepositoryEnvironment(worktree.root)),
          RALPH_EVIDENCE_DIR: folder?.evidence,
        },
        sharedDir: folder?.path,
        projectRoot: run.project.root,
        maxCostUsd: budget.costLeft,
        timeoutSeconds: settings.timeoutSeconds,
        idleSeconds: settings.idleSeconds,
        supervisor: run.supervisor,
        signal: control.signal,
        write: log.write,
      },
      fallback,
    );
    const { usage, error, denials = [] } = result;
    if (role === 'build' && denials.length > 0)
      notice(
        run,
        `${agent.label} was denied ${listed(denials)}${attempt ? ` during ${attempt.ref.story}` : ''}.`,
        { code: 'tool-denied' },
      );
    if (Object.values<unknown>({ ...usage }).some(Boolean))
      run.journal.append({ type: 'usage', prd: prdRun.name, key: attempt?.ref.key, usage });
    control.signal.throwIfAborted();
    // A fallback is rarely used, so nobody may have noticed that it is broken. That is no fault of the story.
    const isBroken =
      error?.class === 'other' && result.finalText.trim() === '' && roster.isUntriedFallback(agent);
    if (!error || (error.class === 'other' && !isBroken) || error.class === 'context') {
      roster.wake(agent);
      return { ...result, agent, prompt };
    }
    if (error.class === 'budget') throw limitReached(`$${settings.maxCostUsd ?? 0}`);
    roster.rest(agent, error);
    const [next, soonest] = [roster.free(order), roster.soonest(order)];
    if (!soonest)
      endRun(
        run,
        fatalError(
          agent,
          error,
          run.supervisor.sandbox?.covers('agent') && run.supervisor.sandbox.hasAgentWorked,
        ),
      );

    const reason = reasonOf(agent, error);
    log.line(`${reason}: ${error.message}`);
    if (next) notice(run, `${reason}, so ${next.label.replace(/^The/, 'the')} takes over.`);
    else if (soonest === agent) waitFor(run, reason, error, trouble);
    else
      waitFor(
        run,
        'No agent can work now',
        { ...error, class: 'usage-limit', resetsAt: roster.freeAt(soonest) },
        trouble,
      );
    await control.waitWhilePaused();
    budget.assertLeft();
  }
}

function loginFallback(run: Run, { root, files }: Worktree, { label }: Agent): Fallback {
  const started = Date.now();
  return {
    hasWritten: async () =>
      (await files.status()).unstaged.some(({ path }) => Number(statOf(root, path)?.mtimeMs ?? 0) >= started),
    onDropped: (refusals) =>
      notice(run, droppedLine(`${label} can log in`, refusals), { code: 'sandbox-dropped' }),
  };
}

function reasonOf({ label }: Agent, error: AgentError): string {
  const reasons: Partial<Record<ErrorClass, string>> = {
    other: 'does not work',
    outage: 'cannot reach its model',
    login: 'is not logged in',
    billing: 'has no credit left',
    model: 'does not know the model',
  };
  return `${label} ${reasons[error.class] ?? 'has reached a usage limit'}`;
}

function waitFor(
  run: BuildRun,
  reason: string,
  error: AgentError,
  trouble: { since: number; tries: number },
): void {
  trouble.since ||= Date.now();
  const until = nextTry(run.settings, error, trouble.since, trouble.tries++);
  if (until === undefined)
    endRun(
      run,
      new RalphError(
        `${reason}, and that has not changed in ${count(trouble.tries, 'try', 'tries')}: ${error.message} Run Ralph again later.`,
      ),
    );
  if (until > run.budget.deadline)
    throw new RunEnd('unfinished', `${reason} until after this run's time is up. Run Ralph again later.`, {
      code: 'limit-reached',
    });
  if (until > Date.now() + DAY_MS)
    notice(
      run,
      `${reason} until ${timeText(until)}, which is more than a day away. Ralph waits, unless you stop it.`,
      { code: 'long-wait' },
    );
  run.control.waitUntil(until, reason);
}

function endRun(run: Run, { message, problems }: RalphError): never {
  const end = new RunEnd('failed', message, { code: 'fatal-agent-error' }, ...problems);
  run.control.end(end);
  throw end;
}

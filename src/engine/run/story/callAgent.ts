/** Starts an agent, and deals with every error that is not the story's fault. */
import { resolve } from 'node:path';
import type { Access } from '../../../agents/adapter';
import type { AgentResult } from '../../../agents/call';
import type { Agent } from '../../../agents/choose';
import { fatalErrorMessage } from '../../../agents/fatalError';
import { runAgent } from '../../../agents/runAgent';
import { count } from '../../../base/text';
import { restoreManagedFiles } from '../../checkout/restoreManagedFiles';
import type { RepoSession } from '../../checkout/session';
import type { StoryCheckout } from '../../checkout/storyCheckout';
import { AGENT_GIT_ENVIRONMENT } from '../../checkout/undoAgentCommits';
import { RunEnd } from '../../protocol/outcome';
import type { Transcript } from '../../store/transcript';
import { limitReached } from '../budget';
import type { StoryRun, Run } from '../context';
import { nextTry } from './backoff';

export type AgentLog = Pick<Transcript, 'write' | 'line'>;

export interface AgentCall {
  agent: Agent;
  role: 'build' | 'review';
  prompt: string;
  log: AgentLog;
  /** Absent where the call is about no single story. */
  storyRun?: StoryRun;
}

/** What agents and hooks are told. */
export function agentEnvironment(
  run: RepoSession,
  checkout: StoryCheckout,
  role: string,
  storyRun?: StoryRun,
): NodeJS.ProcessEnv {
  return {
    RALPH_STORY_ID: storyRun?.story.id ?? '',
    RALPH_ATTEMPT: String(Math.max(1, storyRun?.attempt ?? 1)),
    RALPH_PRD_PATH: resolve(checkout.root, checkout.paths.prd),
    RALPH_ROLE: role,
    RALPH_RUN_ID: run.id,
  };
}

/** A usage limit or an outage is waited out here, so it costs no attempt. */
export async function callAgent(
  run: Run,
  checkout: StoryCheckout,
  { agent, role, prompt, log, storyRun }: AgentCall,
): Promise<AgentResult> {
  const { settings, control, budget } = run;
  const access: Access = role === 'build' ? settings.permissions : 'read-only';
  const trouble = { since: 0, tries: 0 };
  for (;;) {
    if (checkout.record.isResting) checkout.beginAgentTurn();
    const result = await runAgent({
      agent,
      prompt,
      access,
      cwd: checkout.folder,
      env: { ...agentEnvironment(run, checkout, role, storyRun), ...AGENT_GIT_ENVIRONMENT },
      maxCostUsd: budget.costLeft,
      timeoutSeconds: settings.timeoutSeconds,
      idleSeconds: settings.idleSeconds,
      supervisor: run.supervisor,
      signal: control.signal,
      write: log.write,
    });
    const { usage, error } = result;
    if (Object.values<unknown>({ ...usage }).some(Boolean))
      run.journal.append({ type: 'usage', prd: checkout.record.ref.prd, key: storyRun?.ref.key, usage });
    control.signal.throwIfAborted();
    if (!error || error.class === 'other' || error.class === 'context') return result;
    if (error.class === 'budget') throw limitReached(`$${settings.maxCostUsd ?? 0}`);
    if (error.class !== 'usage-limit' && error.class !== 'outage')
      endRun(run, fatalErrorMessage(agent, error));

    trouble.since ||= Date.now();
    const reason =
      error.class === 'outage'
        ? `${agent.label} cannot reach its model`
        : `${agent.label} has reached a usage limit`;
    const until =
      nextTry(run, error, trouble.since, trouble.tries++) ??
      endRun(
        run,
        `${reason}, and that has not changed in ${count(trouble.tries, 'try', 'tries')}: ${error.message} Run Ralph again later.`,
      );
    if (until > budget.deadline)
      throw new RunEnd('unfinished', `${reason} until after this run's time is up. Run Ralph again later.`);
    log.line(`${reason}: ${error.message}`);
    // The wait may take hours, in which the person is free to edit the PRD.
    restoreManagedFiles(checkout);
    checkout.endAgentTurn();
    control.waitUntil(until, reason);
    await control.waitWhilePaused();
    budget.assertLeft();
  }
}

function endRun(run: Run, message: string): never {
  const end = new RunEnd('failed', message);
  run.control.end(end);
  throw end;
}

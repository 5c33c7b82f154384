/** Starts an agent, and deals with every error that is not the story's fault. */
import { resolve } from 'node:path';
import type { Access } from '../../../agents/adapter';
import type { AgentResult } from '../../../agents/call';
import type { Agent } from '../../../agents/choose';
import { hopelessMessage } from '../../../agents/fatalError';
import { runAgent } from '../../../agents/runAgent';
import { count } from '../../../base/text';
import { reclaimFiles } from '../../checkout/restoreManagedFiles';
import type { Errand } from '../../checkout/session';
import type { Bench } from '../../checkout/storyCheckout';
import { AGENT_GIT_ENVIRONMENT } from '../../checkout/undoAgentCommits';
import { RunEnd } from '../../protocol/outcome';
import type { Transcript } from '../../store/transcript';
import { limitReached } from '../budget';
import type { Job, Run } from '../context';
import { nextTry } from './backoff';

export type AgentLog = Pick<Transcript, 'write' | 'line'>;

export interface AgentCall {
  agent: Agent;
  role: 'build' | 'review';
  prompt: string;
  log: AgentLog;
  /** Absent where the call is about no single story. */
  job?: Job;
}

/** What agents and hooks are told. */
export function agentEnvironment(run: Errand, bench: Bench, role: string, job?: Job): NodeJS.ProcessEnv {
  return {
    RALPH_STORY_ID: job?.story.id ?? '',
    RALPH_ATTEMPT: String(Math.max(1, job?.attempt ?? 1)),
    RALPH_PRD_PATH: resolve(bench.root, bench.paths.prd),
    RALPH_ROLE: role,
    RALPH_RUN_ID: run.id,
  };
}

/** A usage limit or an outage is waited out here, so it costs no attempt. */
export async function callAgent(
  run: Run,
  bench: Bench,
  { agent, role, prompt, log, job }: AgentCall,
): Promise<AgentResult> {
  const { settings, control, budget } = run;
  const access: Access = role === 'build' ? settings.permissions : 'read-only';
  const trouble = { since: 0, tries: 0 };
  for (;;) {
    if (bench.record.isResting) bench.checkpoint();
    const result = await runAgent({
      agent,
      prompt,
      access,
      cwd: bench.folder,
      env: { ...agentEnvironment(run, bench, role, job), ...AGENT_GIT_ENVIRONMENT },
      maxCostUsd: budget.costLeft,
      timeoutSeconds: settings.timeoutSeconds,
      idleSeconds: settings.idleSeconds,
      supervisor: run.supervisor,
      signal: control.signal,
      write: log.write,
    });
    const { usage, error } = result;
    if (Object.values<unknown>({ ...usage }).some(Boolean))
      run.journal.append({ type: 'usage', prd: bench.record.ref.prd, key: job?.ref.key, usage });
    control.signal.throwIfAborted();
    if (!error || error.class === 'other' || error.class === 'context') return result;
    if (error.class === 'budget') throw limitReached(`$${settings.maxCostUsd ?? 0}`);
    if (error.class !== 'usage-limit' && error.class !== 'outage') endRun(run, hopelessMessage(agent, error));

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
    reclaimFiles(bench);
    bench.rest();
    control.waitUntil(until, reason);
    await control.checkpoint();
    budget.assertLeft();
  }
}

function endRun(run: Run, message: string): never {
  const end = new RunEnd('failed', message);
  run.control.end(end);
  throw end;
}

/** Starts an agent, and deals with every error that is not the story's fault. */
import { resolve } from 'node:path';
import type { Access } from '../../agents/adapter';
import type { Agent } from '../../agents/choose';
import type { AgentError } from '../../agents/errors';
import { type AgentResult, runAgent } from '../../agents/runAgent';
import { count } from '../../prd/text';
import { limitReached } from '../budget';
import type { Errand, Job, Run } from '../context';
import { RunEnd } from '../ending';
import type { Transcript } from '../journal/transcript';
import type { Bench } from './bench';
import { reclaimFiles } from './reclaimFiles';
import { AGENT_GIT_ENVIRONMENT } from './reclaimHistory';

export interface AgentCall {
  agent: Agent;
  role: 'build' | 'review';
  prompt: string;
  log: Transcript;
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

export function hopelessMessage(agent: Agent, error: AgentError): string {
  const said = `(${error.message})`;
  if (error.class === 'login')
    return `${agent.label} is not logged in, or its login was refused ${said}. ${agent.adapter?.login ?? 'Log in to it'}, then try again.`;
  if (error.class === 'model')
    return `${agent.label} does not know the model${agent.model ? ` "${agent.model}"` : ''} ${said}. Choose another with --model, MODEL or the model setting.`;
  if (error.class === 'billing')
    return `${agent.label} has no credit left ${said}. Add some, or choose another agent.`;
  return `${agent.label} failed: ${error.message}`;
}

const MINUTE = 60_000;
const BACKOFF = {
  outage: { first: 2000, longest: 5 * MINUTE },
  'usage-limit': { first: 15_000, longest: 30 * MINUTE },
};
const LONGEST_LIMIT = 25 * 60 * MINUTE;
const MOST_LIMIT_TRIES = 60;

/** When to try again, or undefined when it is time to give up. */
function nextTry({ settings }: Run, error: AgentError, since: number, tries: number): number | undefined {
  const now = Date.now();
  const isOutage = error.class === 'outage';
  const { first, longest } = BACKOFF[isOutage ? 'outage' : 'usage-limit'];
  if (!isOutage && tries >= MOST_LIMIT_TRIES) return undefined;
  // A stated time that keeps proving wrong earns a growing margin.
  if (error.resetsAt && error.resetsAt > now - MINUTE)
    return Math.max(now, error.resetsAt) + Math.min(1000 * 2 ** tries, longest);
  const giveUpAt = since + (isOutage ? settings.maxOutageMinutes * MINUTE : LONGEST_LIMIT);
  return now < giveUpAt ? Math.min(giveUpAt, now + Math.min(first * 2 ** tries, longest)) : undefined;
}

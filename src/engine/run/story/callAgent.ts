/** Starts an agent, and deals with every error that is not the story's fault. */
import { resolve } from 'node:path';
import type { Access } from '../../../agents/adapter';
import type { AgentResult } from '../../../agents/call';
import { fatalError } from '../../../agents/fatalError';
import { runAgent } from '../../../agents/runAgent';
import { RalphError } from '../../../base/errors';
import { count, listed } from '../../../base/text';
import { SecretFinder } from '../../../secrets/secrets';
import { restoreManagedFiles } from '../../checkout/restoreManagedFiles';
import type { RepoSession } from '../../checkout/session';
import type { StoryCheckout } from '../../checkout/storyCheckout';
import { AGENT_GIT_ENVIRONMENT } from '../../checkout/undoAgentCommits';
import { RunEnd } from '../../protocol/outcome';
import type { StoryRef } from '../../protocol/values';
import type { AgentFolder } from '../../store/agentFolder';
import { notice } from '../../store/journal';
import type { AgentLog } from '../../store/transcript';
import { limitReached } from '../budget';
import type { BuildRun, Run } from '../context';
import { nextTry } from './backoff';

/** Which attempt at which story. */
export interface AttemptId {
  ref: StoryRef;
  number: number;
}

export interface AgentCall {
  role: 'build' | 'review';
  prompt: string;
  log: AgentLog;
  /** Absent where the call is about no single story. */
  attempt?: AttemptId;
  folder?: AgentFolder;
}

/** What agents and hooks are told. */
export function agentEnvironment(
  run: RepoSession,
  checkout: StoryCheckout,
  role: string,
  attempt?: AttemptId,
): NodeJS.ProcessEnv {
  return {
    RALPH_STORY_ID: attempt?.ref.story ?? '',
    RALPH_STORY_IDS: attempt ? run.journal.state.idsBuiltWith(attempt.ref).join(' ') : '',
    RALPH_ATTEMPT: String(attempt?.number ?? 1),
    RALPH_PRD_PATH: resolve(checkout.root, checkout.paths.prd),
    RALPH_ROLE: role,
    RALPH_RUN_ID: run.id,
  };
}

/** A usage limit or an outage is waited out here, so it costs no attempt. */
export async function callAgent(
  run: BuildRun,
  checkout: StoryCheckout,
  { role, prompt, log, attempt, folder }: AgentCall,
): Promise<AgentResult> {
  const { settings, control, budget } = run;
  const agent = role === 'build' ? run.agent : run.reviewer;
  const access: Access = role === 'build' ? settings.permissions : 'read-only';
  const secrets = new SecretFinder();
  const trouble = { since: 0, tries: 0 };
  for (;;) {
    if (checkout.phase.name === 'idle') await checkout.beginAgentTurn();
    const result = await runAgent({
      agent,
      prompt,
      access,
      cwd: checkout.folder,
      env: {
        ...agentEnvironment(run, checkout, role, attempt),
        ...AGENT_GIT_ENVIRONMENT,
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
      mask: (text) => secrets.mask(text),
    });
    const { usage, error, denials = [] } = result;
    if (role === 'build' && denials.length > 0)
      notice(
        run,
        `${agent.label} was denied ${listed(denials)}${attempt ? ` during ${attempt.ref.story}` : ''}.`,
        { code: 'tool-denied' },
      );
    if (Object.values<unknown>({ ...usage }).some(Boolean))
      run.journal.append({ type: 'usage', prd: checkout.record.ref.prd, key: attempt?.ref.key, usage });
    control.signal.throwIfAborted();
    if (!error || error.class === 'other' || error.class === 'context') return result;
    if (error.class === 'budget') throw limitReached(`$${settings.maxCostUsd ?? 0}`);
    if (error.class !== 'usage-limit' && error.class !== 'outage') endRun(run, fatalError(agent, error));

    trouble.since ||= Date.now();
    const reason =
      error.class === 'outage'
        ? `${agent.label} cannot reach its model`
        : `${agent.label} has reached a usage limit`;
    const until =
      nextTry(settings, error, trouble.since, trouble.tries++) ??
      endRun(
        run,
        new RalphError(
          `${reason}, and that has not changed in ${count(trouble.tries, 'try', 'tries')}: ${error.message} Run Ralph again later.`,
        ),
      );
    if (until > budget.deadline)
      throw new RunEnd('unfinished', `${reason} until after this run's time is up. Run Ralph again later.`, {
        code: 'limit-reached',
      });
    log.line(`${reason}: ${error.message}`);
    // The wait may take hours, in which the user is free to edit the PRD.
    await checkout.gitSetup.restore(checkout);
    restoreManagedFiles(checkout);
    checkout.enter({ name: 'idle' });
    control.waitUntil(until, reason);
    await control.waitWhilePaused();
    budget.assertLeft();
  }
}

function endRun(run: Run, { message, problems }: RalphError): never {
  const end = new RunEnd('failed', message, { code: 'fatal-agent-error' }, ...problems);
  run.control.end(end);
  throw end;
}

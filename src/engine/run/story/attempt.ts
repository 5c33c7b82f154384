/** One attempt at a story: its hooks, a fresh agent, and then Ralph's own verification. */
import { readVerdict } from '../../../agents/verdict';
import { RalphError } from '../../../base/errors';
import { reconcileAfterAgent } from '../../checkout/reconcile';
import type { StoryCheckout } from '../../checkout/storyCheckout';
import type { Failure } from '../../protocol/events';
import { RunEnd } from '../../protocol/outcome';
import { Transcript } from '../../store/transcript';
import { failed, type Findings, landOn, type Outcome, verifyAndLand } from '../../verify/gates';
import type { StoryRun } from '../context';
import { runHook } from '../hooks';
import { agentEnvironment, callAgent } from './callAgent';
import { buildPrompt, promptInput } from './prompt';

/** With no agent (attempt 0), it lands what a person has approved. */
export async function attempt(
  storyRun: StoryRun,
  checkout: StoryCheckout,
  lastFailure: Failure | undefined,
): Promise<Outcome> {
  const { journal, id } = storyRun.prdRun.run;
  const findings: Findings = {
    log: new Transcript(journal.dir, id, `${storyRun.story.id}-${storyRun.attempt}`),
    checks: [],
    hookPaths: [],
  };
  const log = findings.log.name;
  checkout.beginAgentTurn();
  journal.append({
    type: 'attemptStarted',
    ...storyRun.ref,
    title: storyRun.story.title,
    attempt: storyRun.attempt,
    log,
  });
  let failure: Failure | undefined;
  try {
    const outcome = await (storyRun.attempt === 0
      ? withHolds(storyRun, checkout, () => landApproved(storyRun, checkout, findings))
      : build(storyRun, checkout, lastFailure, findings));
    if (outcome.is === 'failed')
      failure = { ...outcome.failure, detail: outcome.failure.detail?.slice(-5000) };
    return outcome;
  } finally {
    findings.log.close();
    journal.append({
      type: 'attemptEnded',
      ...storyRun.ref,
      log,
      failure,
      checks: findings.checks,
      review: findings.review,
    });
  }
}

async function build(
  storyRun: StoryRun,
  checkout: StoryCheckout,
  lastFailure: Failure | undefined,
  findings: Findings,
): Promise<Outcome> {
  const { run } = storyRun.prdRun;
  const { agent } = run;
  const { log } = findings;
  if (!agent) throw new RunEnd('unfinished', `${storyRun.story.id} needs an agent. Run Ralph to go on.`);
  if (run.templates.hooks.has('on-start')) findings.hookPaths = await runStartHook(storyRun, checkout, log);

  const prompt = buildPrompt(promptInput(storyRun, checkout, lastFailure));
  const { finalText, error } = await callAgent(run, checkout, {
    agent,
    role: 'build',
    prompt,
    log,
    storyRun,
  });
  const verdict = readVerdict(finalText, prompt);
  if (!error && verdict.says !== 'failure')
    return withHolds(storyRun, checkout, () => verifyAndLand(storyRun, checkout, verdict, findings));

  await withHolds(storyRun, checkout, () => reconcileAfterAgent(checkout));
  if (error?.class === 'context') {
    const reason = `The story does not fit in the model's context (${error.message}). Split it with "ralph split ${storyRun.story.id}".`;
    return { is: 'failed', failure: { reason }, isFinal: true };
  }
  return error
    ? failed(`The agent failed. ${error.message}`, verdict.summary || finalText.slice(-2000))
    : failed(
        `The agent reported FAILURE${verdict.reason ? `: ${verdict.reason}` : '.'}`,
        verdict.summary || undefined,
      );
}

/** Returns the files that only hooks have written since the story began. */
async function runStartHook(storyRun: StoryRun, checkout: StoryCheckout, log: Transcript): Promise<string[]> {
  const { run } = storyRun.prdRun;
  const paths = async (): Promise<string[]> => (await checkout.work()).map(({ path }) => path);
  const before = (await paths()).filter((path) => !storyRun.hookPaths?.includes(path));
  await runHook(run, 'on-start', {
    cwd: checkout.folder,
    env: agentEnvironment(run, checkout, 'build', storyRun),
    log,
  });
  return (storyRun.hookPaths = (await paths()).filter((path) => !before.includes(path)));
}

/** Kept work is checked first. Work that is committed has been, and only lacks its tick. */
function landApproved(storyRun: StoryRun, checkout: StoryCheckout, findings: Findings): Promise<Outcome> {
  const record = storyRun.prdRun.run.journal.state.recordOf(storyRun.ref);
  const verdict = readVerdict('');
  if (record?.awaits !== 'commit') return verifyAndLand(storyRun, checkout, verdict, findings);
  const { checks = [], review } =
    record.attempts.findLast(({ start, end }) => end && start.attempt > 0)?.end ?? {};
  const subject = { type: 'chore', title: `approve ${storyRun.story.title}` };
  return landOn(
    storyRun,
    checkout,
    { changes: [], checks, review, verdict, ticks: true, subject },
    findings.log,
  );
}

/** Holds the run for what only a person can mend, and then does the step again from its start. */
async function withHolds<T>(storyRun: StoryRun, checkout: StoryCheckout, step: () => Promise<T>): Promise<T> {
  for (;;) {
    try {
      return await step();
    } catch (error) {
      if (!(error instanceof RalphError)) throw error;
      const agentsOwn = new Set(checkout.managed.changed());
      await storyRun.prdRun.run.control.holdFor(error.message);
      // What has changed during the hold is the person's doing.
      for (const path of checkout.managed.changed())
        if (!agentsOwn.has(path)) checkout.managed.accept(path, checkout.managed.current(path));
    }
  }
}

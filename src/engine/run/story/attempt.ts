/** One attempt at a story: its hooks, a fresh agent, and then Ralph's own verification. */
import { readVerdict } from '../../../agents/verdict';
import { RalphError } from '../../../base/errors';
import { collect } from '../../checkout/reconcile';
import type { Bench } from '../../checkout/storyCheckout';
import type { Failure } from '../../protocol/events';
import { RunEnd } from '../../protocol/outcome';
import { Transcript } from '../../store/transcript';
import { failed, type Findings, landOn, type Outcome, verifyAndLand } from '../../verify/gates';
import type { Job } from '../context';
import { runHook } from '../hooks';
import { agentEnvironment, callAgent } from './callAgent';
import { buildPrompt, promptInput } from './prompt';

/** With no agent (attempt 0), it lands what a person has approved. */
export async function attempt(job: Job, bench: Bench, lastFailure: Failure | undefined): Promise<Outcome> {
  const { journal, id } = job.stream.run;
  const findings: Findings = {
    log: new Transcript(journal.dir, id, `${job.story.id}-${job.attempt}`),
    checks: [],
    hookPaths: [],
  };
  const log = findings.log.name;
  bench.checkpoint();
  journal.append({ type: 'attemptStarted', ...job.ref, title: job.story.title, attempt: job.attempt, log });
  let failure: Failure | undefined;
  try {
    const outcome = await (job.attempt === 0
      ? withHolds(job, bench, () => landApproved(job, bench, findings))
      : build(job, bench, lastFailure, findings));
    if (outcome.is === 'failed')
      failure = { ...outcome.failure, detail: outcome.failure.detail?.slice(-5000) };
    return outcome;
  } finally {
    findings.log.close();
    journal.append({
      type: 'attemptEnded',
      ...job.ref,
      log,
      failure,
      checks: findings.checks,
      review: findings.review,
    });
  }
}

async function build(
  job: Job,
  bench: Bench,
  lastFailure: Failure | undefined,
  findings: Findings,
): Promise<Outcome> {
  const { run } = job.stream;
  const { agent } = run;
  const { log } = findings;
  if (!agent) throw new RunEnd('unfinished', `${job.story.id} needs an agent. Run Ralph to go on.`);
  if (run.customs.hooks.has('on-start')) findings.hookPaths = await runStartHook(job, bench, log);

  const prompt = buildPrompt(promptInput(job, bench, lastFailure));
  const { words, error } = await callAgent(run, bench, { agent, role: 'build', prompt, log, job });
  const verdict = readVerdict(words, prompt);
  if (!error && verdict.says !== 'failure')
    return withHolds(job, bench, () => verifyAndLand(job, bench, verdict, findings));

  await withHolds(job, bench, () => collect(bench));
  if (error?.class === 'context') {
    const reason = `The story does not fit in the model's context (${error.message}). Split it with "ralph split ${job.story.id}".`;
    return { is: 'failed', failure: { reason }, isFinal: true };
  }
  return error
    ? failed(`The agent failed. ${error.message}`, verdict.summary || words.slice(-2000))
    : failed(
        `The agent reported FAILURE${verdict.reason ? `: ${verdict.reason}` : '.'}`,
        verdict.summary || undefined,
      );
}

/** Returns the files that only hooks have written since the story began. */
async function runStartHook(job: Job, bench: Bench, log: Transcript): Promise<string[]> {
  const { run } = job.stream;
  const paths = async (): Promise<string[]> => (await bench.work()).map(({ path }) => path);
  const before = (await paths()).filter((path) => !job.hookPaths?.includes(path));
  await runHook(run, 'on-start', { cwd: bench.folder, env: agentEnvironment(run, bench, 'build', job), log });
  return (job.hookPaths = (await paths()).filter((path) => !before.includes(path)));
}

/** Kept work is checked first. Work that is committed has been, and only lacks its tick. */
function landApproved(job: Job, bench: Bench, findings: Findings): Promise<Outcome> {
  const record = job.stream.run.journal.state.recordOf(job.ref);
  const verdict = readVerdict('');
  if (record?.awaits !== 'commit') return verifyAndLand(job, bench, verdict, findings);
  const { checks = [], review } =
    record.attempts.findLast(({ start, end }) => end && start.attempt > 0)?.end ?? {};
  const subject = { type: 'chore', title: `approve ${job.story.title}` };
  return landOn(job, bench, { changes: [], checks, review, verdict, ticks: true, subject }, findings.log);
}

/** Holds the run for what only a person can mend, and then does the step again from its start. */
async function withHolds<T>(job: Job, bench: Bench, step: () => Promise<T>): Promise<T> {
  for (;;) {
    try {
      return await step();
    } catch (error) {
      if (!(error instanceof RalphError)) throw error;
      const agentsOwn = new Set(bench.own.changed());
      await job.stream.run.control.holdFor(error.message);
      // What has changed during the hold is the person's doing.
      for (const path of bench.own.changed())
        if (!agentsOwn.has(path)) bench.own.accept(path, bench.own.current(path));
    }
  }
}

/** One attempt at a story: a fresh agent, then everything that has to hold before the story is done. */
import { readVerdict, type Verdict } from '../../agents/verdict';
import { RalphError } from '../../workspace/errors';
import type { Job } from '../context';
import { RunEnd } from '../ending';
import type { CheckResult, Failure, Review } from '../journal/events';
import { Transcript } from '../journal/transcript';
import type { Bench } from './bench';
import { callAgent } from './callAgent';
import { collect, type Work } from './collect';
import type { Landing, Verified } from './land';
import { isSetting } from './ownPaths';
import { buildPrompt, type PromptInput } from './prompt';

export type Outcome =
  | { is: 'landed'; verified: Verified; landing: Exclude<Landing, { failure: Failure }> }
  | { is: 'failed'; failure: Failure; isFinal?: boolean }
  | { is: 'doubtful'; reason: string };

/** What an attempt has found out so far. It is recorded however the attempt ends. */
interface Findings {
  log: Transcript;
  checks: CheckResult[];
  review?: Review;
}

export function promptInput(job: Job, bench: Bench, lastFailure?: Failure): PromptInput {
  const { run, checks } = job.stream;
  const { project, customs, agent } = run;
  const { note } = run.journal.state.recordOf(job.ref) ?? {};
  const commands = checks.commands(bench, job.story);
  return {
    ...job,
    project,
    customs,
    agent,
    place: bench,
    paths: bench.paths,
    checks: commands,
    lastFailure,
    inherited: checks.inherited,
    note,
  };
}

/** With no agent (attempt 0), it verifies and lands the work that the bench holds. */
export async function attempt(job: Job, bench: Bench, lastFailure: Failure | undefined): Promise<Outcome> {
  const { journal, id } = job.stream.run;
  const findings: Findings = {
    log: new Transcript(journal.dir, id, `${job.story.id}-${job.attempt}`),
    checks: [],
  };
  const log = findings.log.name;
  bench.checkpoint();
  journal.append({ type: 'attemptStarted', ...job.ref, title: job.story.title, attempt: job.attempt, log });
  let failure: Failure | undefined;
  try {
    const outcome =
      job.attempt === 0
        ? await settle(job, bench, readVerdict(''), findings)
        : await build(job, bench, lastFailure, findings);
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
  const { agent } = job.stream.run;
  if (!agent) throw new RunEnd('unfinished', `${job.story.id} needs an agent. Run Ralph to go on.`);
  const prompt = buildPrompt(promptInput(job, bench, lastFailure));
  const { words, error } = await callAgent(job, bench, { agent, role: 'build', prompt, log: findings.log });
  const verdict = readVerdict(words, prompt);
  if (!error && verdict.says !== 'failure') return settle(job, bench, verdict, findings);

  await withHolds(job, bench, () => collect(bench));
  if (error?.class === 'context') {
    const reason = `The story does not fit in the model's context (${error.message}). Split it with "ralph split ${job.story.id}".`;
    return { is: 'failed', failure: { reason }, isFinal: true };
  }
  const reason = error
    ? `The agent failed. ${error.message}`
    : `The agent reported FAILURE${verdict.reason ? `: ${verdict.reason}` : '.'}`;
  return {
    is: 'failed',
    failure: { reason, detail: verdict.summary || (error ? words.slice(-2000) : undefined) },
  };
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

function settle(job: Job, bench: Bench, verdict: Verdict, findings: Findings): Promise<Outcome> {
  return withHolds(job, bench, () => verifyAndLand(job, bench, verdict, findings));
}

async function verifyAndLand(job: Job, bench: Bench, verdict: Verdict, findings: Findings): Promise<Outcome> {
  const { run, checks, site } = job.stream;
  const isApproved = job.attempt === 0;
  let work = await collect(bench);
  if (work.isRewound)
    return failed(
      'The agent reset or left the branch, so its work was set aside. Work on top of the current commit.',
    );
  if (!isApproved && work.changes.every(({ path }) => isSetting(bench.paths, path))) {
    if (!verdict.says) return failed('The agent changed nothing.');
    return {
      is: 'doubtful',
      reason: verdict.reason || 'The agent changed nothing and says that the story is done already.',
    };
  }

  const { results, failure } = await checks.run(run, bench, findings.log, job);
  findings.checks = results;
  // A check may write files too, such as a lockfile.
  if (results.length > 0) work = await collect(bench);
  if (failure) return { is: 'failed', failure };

  const ticks = isApproved || (job.story.humanReview !== 'after' && verdict.says !== 'needs-review');
  const verified = {
    changes: await changesToCommit(job, work),
    checks: results,
    review: findings.review,
    verdict,
    ticks,
  };
  const landing = await site.land(job, bench, verified, findings.log);
  return 'failure' in landing
    ? { is: 'failed', failure: landing.failure }
    : { is: 'landed', verified, landing };
}

function failed(reason: string): Outcome {
  return { is: 'failed', failure: { reason } };
}

/** A person's edits are never committed without asking. */
async function changesToCommit({ stream, story }: Job, { changes, shared }: Work): Promise<Work['changes']> {
  if (shared.length === 0 || !stream.run.settings.commit) return changes;
  const answer = await stream.run.control.hold({
    kind: 'held',
    message: `${story.id} is ready to commit, but both you and the agent changed ${shared.length > 1 ? 'these files' : shared.join()}.`,
    details: shared.length > 1 ? shared : undefined,
    choices: ['Commit with My Edits', 'Leave Uncommitted'],
    wayOut: 'All work is kept. Run Ralph again to commit it with your edits.',
  });
  return answer?.choice === 'Commit with My Edits'
    ? changes
    : changes.filter(({ path }) => !shared.includes(path));
}

/** One story, from its first attempt to its commit. "When a story is done" in docs/running.md describes the same steps. */
import { hasProblem } from '../../../base/errors';
import { listed } from '../../../base/text';
import { isAncestor, keepUnder } from '../../../git/history';
import { issueOf } from '../../../prd/issues';
import { type Candidate, cherryPick, emptyCandidate, makeCandidate } from '../../landing/candidate';
import { messagesFor, type Subject } from '../../landing/commitMessage';
import { land, type LandingRequest } from '../../landing/land';
import type { OpenStory } from '../../landing/openStory';
import { landingEvent, storyRecords, type VerifiedStory } from '../../landing/records';
import { isUnseen } from '../../protocol/proof';
import type { Evidence } from '../../protocol/values';
import { notice } from '../../store/journal';
import { savedWorkName } from '../../store/savedWork';
import type { Transcript } from '../../store/transcript';
import { agentSucceeded, hasWork } from '../../verify/agentsWord';
import { checkPlace } from '../../verify/checkPlace';
import { checksPass } from '../../verify/checksPass';
import { conflictsAreSettled, markedFiles } from '../../verify/conflicts';
import { holdsNoHugeFile, holdsNoSecret } from '../../verify/contents';
import { type Builder, type Gate, needsReview, type Objection, passGates } from '../../verify/gates';
import { guardsPass } from '../../verify/guards/guards';
import { reviewerApproves } from '../../verify/review/reviewerApproves';
import { StoryFiles } from '../../verify/storyFiles';
import { oldTestsHold } from '../../verify/tests/oldTestsHold';
import { testsProve } from '../../verify/tests/testsProve';
import { testsStillRun } from '../../verify/tests/testsStillRun';
import { visitsPass } from '../../verify/visits/visitsPass';
import type { Files } from '../../worktrees/worktree';
import type { Run, StoryRun } from '../context';
import { forgetLostWork } from '../lostWork';
import { withEarlierReports } from '../prompt/attempts';
import { type Attempt, callBuilder, runCompleteHook, StoryMemory } from './builder';
import {
  type Outcome,
  recordAttempt,
  recordOutcome,
  takeUpKeptWork,
  withHolds,
  withOpenStory,
} from './lifecycle';
import { storyReviewer } from './review';
import { withCurrentStory, criteriaAreTheSame } from './sameCriteria';
import { SendBack } from './sendBack';

/** So many changes to a running story's criteria cost it no attempt. */
const FREE_EDITS = 3;

/** Gives a story its attempts, until it is done, has failed or needs review. */
export function buildStory(storyRun: StoryRun): Promise<void> {
  const { run, story } = storyRun;
  return withOpenStory(storyRun, async (open) => {
    const conflict = await takeUpKeptWork(storyRun, open);
    if (conflict) notice(run, `${conflict} ${story.id} starts afresh.`);

    const [memory, sendBack] = [new StoryMemory(), new SendBack()];
    let outcome: Outcome;
    for (let number = 1, spent = 0, refusals = 0, edits = 0; ; number++) {
      run.budget.spendAttempt();
      const isLast = spent > 0 && spent + 1 === run.settings.maxAttempts;
      const mayRetry = spent + 1 < run.settings.maxAttempts && !storyRun.story.done && !storyRun.isReviewFix;
      outcome = await recordAttempt(storyRun, number, (log) =>
        attempt(storyRun, open, { number, isLast, memory, log }, sendBack, mayRetry),
      );
      if (outcome.is !== 'failed' || outcome.isFinal) break;
      // After a conflict the story keeps its turn to land, so that it meets no further one.
      if (outcome.failure.isConflict) run.budget.refundAttempt();
      else if (hasProblem(outcome.failure, 'story-changed') && ++edits <= FREE_EDITS)
        run.budget.refundAttempt();
      else if (hasProblem(outcome.failure, 'sandbox-refused')) {
        // The agent gets one try at another way. After that only the user can help.
        run.budget.refundAttempt();
        if (++refusals > 1) break;
        open.endTurn();
      } else if (++spent >= run.settings.maxAttempts) break;
      else open.endTurn();
      await runCompleteHook(storyRun, open, 'failed', memory.byHooks);
      await run.control.waitWhilePaused();
      storyRun = await withCurrentStory(storyRun);
    }

    await recordOutcome(storyRun, open, outcome);
    await runCompleteHook(storyRun, open, run.journal.state.recordOf(storyRun.ref)?.state);
  });
}

async function attempt(
  storyRun: StoryRun,
  open: OpenStory,
  turn: Attempt,
  sendBack: SendBack,
  mayRetry: boolean,
): Promise<Outcome> {
  const { first } = sendBack;
  // A fresh agent gets the story. Whatever its worktree then holds becomes the candidate.
  const { result, verdict, pictures, builder, references } = await callBuilder(storyRun, open, turn);

  // The story is done only when all of these hold.
  const reviewer = storyReviewer(storyRun, turn, verdict, references.forAgent);
  const gates: Gate[] = [
    agentSucceeded(result),
    conflictsAreSettled(storyRun.run.journal.state.recordOf(storyRun.ref)?.unlanded ?? []),
    hasWork(reviewer),
    checksPass,
    holdsNoSecret,
    holdsNoHugeFile,
    testsStillRun,
    guardsPass,
    oldTestsHold(reviewer),
    visitsPass(turn.memory.visits, reviewer),
    testsProve,
    sendBack.gate(() => work, mayRetry && storyRun.run.budget.hasAttemptLeft),
    reviewerApproves(reviewer),
    criteriaAreTheSame(storyRun),
  ];

  const asksForReview = storyRun.story.humanReview === 'after' || verdict.says === 'needs-review';
  const kind = asksForReview ? 'awaits-review' : storyRun.isReviewFix ? 'review-fix' : 'done';
  const evidence = { checks: [], pictures, agent: result.agent.name };
  const work: JudgedWork = { gates, kind, verdict, builder, evidence, given: references.forChecks };
  const outcome = await judgeAndLand(storyRun, open, work, turn.log);
  if (!first) return { ...outcome, verdict };

  // This was the second try of an agent that was sent back.
  sendBack.first = undefined;
  const goesOn =
    outcome.is === 'failed' && (outcome.failure.isConflict ?? hasProblem(outcome.failure, 'story-changed'));
  if (outcome.is === 'landed' || goesOn) return { ...outcome, verdict };
  const { reason } = outcome.is === 'failed' ? outcome.failure : outcome;
  const note = `The second try is set aside at ${await backUp(open, open.candidate.commit)}, and the first one counts. ${reason}`;
  turn.log.line(note);
  open.candidate = first.candidate;
  const again = await judgeAndLand(storyRun, open, { ...first.work, builder: undefined }, turn.log);
  const notes = [...(again.evidence.notes ?? []), note];
  return { ...again, evidence: { ...again.evidence, notes }, verdict: first.work.verdict };
}

export interface JudgedWork extends Pick<VerifiedStory, 'kind' | 'verdict'> {
  gates: readonly Gate[];
  evidence: Evidence;
  /** For the check worktree. */
  given: Files;
  builder?: Builder;
  subject?: Subject;
}

/** Judges the open story's candidate, and lands it. Whatever changes the candidate first has the new one judged again. */
export function judgeAndLand(
  storyRun: StoryRun<Run>,
  open: OpenStory,
  work: JudgedWork,
  log: Transcript,
): Promise<Outcome> {
  const { run, story, paths, target, checks } = storyRun;
  const { verdict, kind, gates } = work;
  const place = checkPlace(open.slot, target.branch, work.given);
  const mayRewrite = { checks: true, hooks: true };
  let { builder } = work;
  let lead = '';

  return withHolds(run, open, async () => {
    for (;;) {
      run.signal.throwIfAborted();
      const { candidate } = open;
      const files = await StoryFiles.read(run.project.root, candidate);
      const submission = {
        session: run,
        place,
        paths,
        story,
        candidate,
        files,
        builder,
        verdict,
        checks,
        log,
        evidence: work.evidence,
      };
      const { objection, rewritten, evidence, tests } = await passGates(gates, submission, mayRewrite.checks);
      if (objection) return withObjection(open, objection, lead, evidence);
      builder = undefined;
      if (rewritten) {
        log.line('The checks have changed some files. Checking again');
        [open.candidate, mayRewrite.checks] = [
          await makeCandidate(run, open.slot, candidate, rewritten),
          false,
        ];
        continue;
      }
      // A done story has its tick already, so nothing may be committed for it before the user has seen it.
      if (kind === 'awaits-review' && story.done)
        return { ...needsReview(verdict.reason || 'The story asks for a person to review it.'), evidence };

      // One commit holds the code, the tick and the progress entry.
      await open.takeTurn();
      const landing = await land(
        open,
        landingRequest(storyRun, work, candidate, evidence, mayRewrite.hooks),
        log,
      );
      if (landing.is === 'landed' && tests) checks.history.note(candidate.tree, tests.now);
      if (landing.is === 'landed') return { ...landing, evidence };
      if (landing.is === 'failed') return withObjection(open, landing, lead, evidence);
      if (landing.is === 'rewritten') {
        log.line('A git hook has changed the work. Checking it again');
        [open.candidate, mayRewrite.hooks, lead] = [
          landing.candidate,
          false,
          'With what a git hook changed: ',
        ];
        continue;
      }

      const conflict = await moveOntoTip(storyRun, open);
      if (conflict) return withObjection(open, conflict, '', evidence);
      if (open.candidate === candidate) continue;
      log.line('The branch has moved on. Checking the work on top of it');
      lead = 'Together with the work that was committed meanwhile: ';
    }
  });
}

/** Returns what the agent has to do about a conflict. That costs no attempt. */
async function moveOntoTip(storyRun: StoryRun<Run>, open: OpenStory): Promise<Objection | undefined> {
  const { run, paths, target } = storyRun;
  const { parent, commit } = open.candidate;
  const tip = await target.tip();
  if (tip === parent) return undefined;
  if (!(await isAncestor(run.project.root, parent, tip))) await forgetLostWork(storyRun);
  const { candidate, conflicts } = await cherryPick(run, open.slot, paths, { from: parent, to: commit }, tip);
  const marked =
    conflicts.length > 0 ? markedFiles(await StoryFiles.read(run.project.root, candidate), () => true) : [];
  const reason = `Work that was committed meanwhile also changed ${listed(conflicts)}`;
  // Git cannot mark a conflict in a binary file, or in one that the other side has deleted.
  if (!conflicts.every((path) => marked.includes(path)))
    return {
      is: 'failed',
      failure: { reason: `${reason}, so the story is built again on top of it.`, isConflict: true },
      startsOver: true,
    };

  open.candidate = candidate;
  if (conflicts.length === 0) return undefined;
  const detail = `The story is built, and its work is merged onto the newest commit. Do not build it again. Settle each conflict between the markers <<<<<<< and >>>>>>> so that both the work that has landed and this story's still do what they should. Leave no marker, and run the checks. "git log -3 -p" shows what has landed, and "git show ${await backUp(open, commit)}" the story's work before the merge.`;
  return {
    is: 'failed',
    failure: { reason: `${reason}, so the conflict has to be resolved.`, detail, isConflict: true },
  };
}

async function withObjection(
  open: OpenStory,
  objection: Objection,
  lead: string,
  evidence: Evidence,
): Promise<Outcome> {
  if (objection.is !== 'failed') return { ...objection, evidence };
  const failure = { ...objection.failure, reason: lead + objection.failure.reason };
  if (objection.startsOver) {
    failure.detail = `Your earlier work has been taken out of the tree. "git show ${await backUp(open, open.candidate.commit)}" shows it.`;
    await open.slot.check.leave();
    open.candidate = emptyCandidate(await open.target.tip());
  }
  return { ...objection, failure, evidence };
}

/** Returns the commit's ID, by which the agent's repository finds it too. */
async function backUp({ session, ref }: OpenStory, commit: string): Promise<string> {
  await keepUnder(session.project.root, savedWorkName('backup', session.id, ref.story), commit);
  return commit.slice(0, 12);
}

function landingRequest(
  { run, prd, story, ref, prdFiles }: StoryRun<Run>,
  work: JudgedWork,
  candidate: Candidate,
  evidence: Evidence,
  mayRewrite: boolean,
): LandingRequest {
  const { unlanded = [], refinement, request } = run.journal.state.recordOf(ref) ?? {};
  const verdict = withEarlierReports(work.verdict, unlanded);
  // A criterion that asks for a look is never ticked when nobody looked.
  const kind = work.kind === 'done' && isUnseen(evidence) ? 'awaits-review' : work.kind;
  const verified = { ...evidence, prd, story, ref, candidate, verdict, kind, refinement };
  const event = landingEvent(verified);
  const feedback = refinement === undefined ? undefined : request?.feedback;
  const subject = story.done ? { type: 'fix', title: `refine ${story.title}` } : work.subject;
  const why = feedback
    ? 'Asked for on the pull request.'
    : refinement
      ? `The note was: ${refinement}`
      : (issueOf(story)?.url ?? story.description);
  return {
    candidate,
    event,
    mayRewrite,
    messages: messagesFor(run, {
      story,
      subject,
      body: [work.verdict.summary || unlanded.at(-1)?.end?.summary, why],
      feedback,
      agent: evidence.agent,
      proof: 'proof' in event ? event.proof : undefined,
    }),
    records: (prdBytes, progress) => storyRecords(run.project.root, prdFiles, verified, prdBytes, progress),
  };
}

import type { Verdict } from '../../../agents/verdict';
import { listed } from '../../../base/text';
import { Candidate } from '../../checkout/candidate';
import { keepOriginals, takeAwayLeftOut } from '../../checkout/keep';
import type { Landed } from '../../checkout/land';
import type { StoryCheckout } from '../../checkout/storyCheckout';
import type { VerifiedStory } from '../../checkout/verifiedStory';
import type { Evidence, Failure } from '../../protocol/values';
import { notice } from '../../store/journal';
import type { Transcript } from '../../store/transcript';
import { type Gate, type Judgement, type Objection, passGates } from '../../verify/gates';
import type { Run, StoryRun } from '../context';
import { withEarlierReports } from '../prompt/attempts';

/** How an attempt has ended, and what the gates found. */
export type Outcome = (Objection | Landed) & { evidence: Evidence; verdict?: Verdict };

const CAUSES = {
  parent: {
    news: 'The branch has moved on. Checking the work on top of it',
    lead: 'Together with the work that was committed meanwhile',
  },
  user: { news: 'The files or the branch have changed. Checking again', lead: 'With your changes' },
  hook: { news: 'A git hook has changed the work. Checking it again', lead: 'With what a git hook changed' },
};

/** Puts the files as they are now through gates that need no reviewer. */
export async function judgeFiles(
  { run, story, checks }: StoryRun<Run>,
  checkout: StoryCheckout,
  verdict: Verdict,
  gates: readonly Gate[],
  log: Transcript,
  evidence: Evidence,
): Promise<Judgement> {
  const candidate = await Candidate.build(checkout);
  return passGates(gates, { session: run, checkout, story, candidate, verdict, checks, log, evidence });
}

/** Commits a candidate that has passed the gates. If it goes stale first, the new one has to pass `gates`. */
export async function commitStory(
  storyRun: StoryRun<Run>,
  checkout: StoryCheckout,
  first: Judgement,
  details: Pick<VerifiedStory, 'verdict' | 'kind' | 'subject'>,
  gates: readonly Gate[],
  log: Transcript,
): Promise<Outcome> {
  const { run, prd, story, ref, isolation, checks } = storyRun;
  const { unlanded = [], refinement } = run.journal.state.recordOf(ref) ?? {};
  const verdict = withEarlierReports(details.verdict, unlanded);
  const subject = story.done
    ? { type: 'fix', title: `refine ${story.title}`, body: refinement }
    : details.subject;
  const decided = new Map<string, 'commit' | 'leave'>();
  await isolation.takeTurn(checkout);
  for (let { candidate, evidence, tests } = first, hookMayRewrite = true; ;) {
    run.signal.throwIfAborted();
    const uncommitted = await askAboutSharedFiles(storyRun, candidate, decided);
    const landing = await isolation.land(
      checkout,
      {
        prd,
        story,
        ref,
        candidate,
        uncommitted,
        hookMayRewrite,
        ...evidence,
        ...details,
        verdict,
        subject,
        refinement,
      },
      log,
    );
    if (landing.is === 'landed') nameLeftOut(checkout, candidate);
    if (landing.is === 'landed' && tests) checks.history.note(await candidate.tree(), tests.now);
    if (landing.is !== 'stale') return { ...landing, evidence };

    const { news, lead } = CAUSES[landing.cause];
    log.line(news);
    hookMayRewrite &&= landing.cause !== 'hook';
    const again = await judgeFiles(storyRun, checkout, details.verdict, gates, log, evidence);
    ({ candidate, evidence, tests } = again);
    const { objection } = again;
    if (objection?.is === 'failed')
      return {
        ...objection,
        failure: { ...objection.failure, reason: `${lead}: ${objection.failure.reason}` },
        evidence,
      };
    if (objection) return { ...objection, evidence };
  }
}

/** The user's edits are never committed without asking. Returns the files that are to stay uncommitted. */
async function askAboutSharedFiles(
  { run, story }: StoryRun<Run>,
  { work }: Candidate,
  decided: Map<string, 'commit' | 'leave'>,
): Promise<string[]> {
  const shared = run.settings.commit ? work.shared : [];
  const open = shared.filter((path) => !decided.has(path));
  if (open.length > 0) {
    const choice = await run.control.hold({
      problem: { code: 'shared-edits' },
      message: `${story.id} is ready to commit, but both you and the agent changed ${open.length > 1 ? 'these files' : open.join()}.`,
      details: open.length > 1 ? open : undefined,
      choices: [
        { id: 'commit', label: 'Commit with My Edits' },
        { id: 'leave', label: 'Leave Uncommitted' },
      ],
      hint: 'All work is kept. Resume in a terminal or the editor to choose, or commit those files yourself first.',
    });
    for (const path of open) decided.set(path, choice ?? 'leave');
  }
  return shared.filter((path) => decided.get(path) === 'leave');
}

/** In the user's checkout such files stay. A worktree serves other stories, and is then removed. */
function nameLeftOut(checkout: StoryCheckout, { work }: Candidate): void {
  const { isWorktree, ref } = checkout.record;
  if (isWorktree) takeAwayLeftOut(checkout, work.leftOut);
  const staying = [...new Set([...(isWorktree ? [] : work.leftOut), ...work.noLongerIgnored])];
  if (staying.length > 0)
    notice(
      checkout,
      `The commit of ${ref.story} leaves out ${listed(staying)}, because git ignores it, or did when the story began. It stays in your files.`,
    );
  if (!isWorktree) keepOriginals(checkout, work.leftOut);
}

/** Leaves a failure that may be a false alarm to the user. */
export function forReview({ reason, problems }: Failure, evidence: Evidence): Outcome {
  return { is: 'needs-review', reason, problems, evidence };
}

import type { Change } from '../../../git/status';
import type { Landed } from '../../checkout/land';
import type { Work } from '../../checkout/reconcile';
import type { StoryCheckout } from '../../checkout/storyCheckout';
import type { VerifiedStory } from '../../checkout/verifiedStory';
import type { Transcript } from '../../store/transcript';
import type { Evidence, Judgement, Objection } from '../../verify/gates';
import type { Run, StoryRun } from '../context';

/** How an attempt has ended, and what the gates found. */
export type Outcome = (Objection | ({ is: 'landed' } & Landed)) & { evidence: Evidence };

/** Commits work that has passed the gates. It can still fail here: on a git hook, or on newer work. */
export async function commitStory(
  storyRun: StoryRun<Run>,
  checkout: StoryCheckout,
  { work, evidence }: Judgement,
  details: Pick<VerifiedStory, 'verdict' | 'kind' | 'subject'>,
  log: Transcript,
): Promise<Outcome> {
  const { run, prd, story, ref, isolation, checks } = storyRun;
  const verified = {
    prd,
    story,
    ref,
    changes: await changesToCommit(storyRun, work),
    ...evidence,
    ...details,
  };
  const landing = await isolation.land(checkout, verified, log, () =>
    checks.run(run, checkout, log, { story }),
  );
  const latest = { ...evidence, checks: landing.checks ?? evidence.checks };
  return 'failure' in landing
    ? { is: 'failed', failure: landing.failure, evidence: latest }
    : { is: 'landed', ...landing, evidence: latest };
}

/** The user's edits are never committed without asking. */
async function changesToCommit({ run, story }: StoryRun<Run>, { changes, shared }: Work): Promise<Change[]> {
  if (shared.length === 0 || !run.settings.commit) return changes;
  const choice = await run.control.hold({
    problem: { code: 'shared-edits' },
    message: `${story.id} is ready to commit, but both you and the agent changed ${shared.length > 1 ? 'these files' : shared.join()}.`,
    details: shared.length > 1 ? shared : undefined,
    choices: [
      { id: 'commit', label: 'Commit with My Edits' },
      { id: 'leave', label: 'Leave Uncommitted' },
    ],
    hint: 'All work is kept. Run Ralph again to commit it with your edits.',
  });
  return choice === 'commit' ? changes : changes.filter(({ path }) => !shared.includes(path));
}

/** Records verified work: the tick, the progress entry and the commit, all or none. */
import type { Range } from '../../git/history';
import type { LandingEvent } from '../protocol/events';
import type { Transcript } from '../store/transcript';
import { commitCandidate } from './commit';
import type { CommitResult } from './commitRequest';
import { settleGenerated } from './generated';
import { keepTree } from './keep';
import { passedChecks, storyRecords, worklogEntry } from './records';
import type { RepoSession } from './session';
import type { StoryCheckout } from './storyCheckout';
import { proofLevelOf, type VerifiedStory } from './verifiedStory';
import { type Records, withRecords } from './writeRecords';

export interface Landed {
  is: 'landed';
  /** For the journal. */
  event: LandingEvent & { work: Range };
}

export type Landing = Landed | Exclude<CommitResult, { is: 'committed' }>;

export async function land(
  session: RepoSession,
  checkout: StoryCheckout,
  verified: VerifiedStory,
  event: LandingEvent,
  log: Transcript,
): Promise<Landing> {
  const { candidate, uncommitted } = verified;
  const worklog = await worklogEntry(checkout, verified);
  const records = (): Records => storyRecords(checkout, verified, worklog);
  if (!session.settings.commit) {
    // With no commit to confirm, the files themselves have to hold the candidate.
    const { changedBy } = await settleGenerated(checkout, candidate, {
      name: 'the last step',
      havePassed: false,
      mayRewrite: true,
    });
    if (changedBy) return { is: 'stale', cause: 'user' };
    const work = await withRecords(checkout, event, records(), async () =>
      keepTree(checkout, 'kept', await candidate.tree()),
    );
    return { is: 'landed', event: { ...event, work } };
  }
  const result = await commitCandidate(
    session,
    checkout,
    { ...verified, proof: proofLevelOf(verified), event, records, except: new Set(uncommitted) },
    log,
  );
  if (result.is !== 'committed') return result;
  return {
    is: 'landed',
    event: { ...event, commit: result.commit, work: { from: candidate.parent, to: result.commit } },
  };
}

export function landingEvent(verified: VerifiedStory, isTickedAtHome?: true): LandingEvent {
  const { ref, kind, verdict, candidate } = verified;
  const { summary, patterns, reason } = verdict;
  const files = candidate.changes.slice(0, 200).map(({ path }) => path);
  const uncommitted = verified.uncommitted.length > 0 ? verified.uncommitted : undefined;
  return kind === 'awaits-review'
    ? {
        type: 'storyNeedsReview',
        ...ref,
        reason: reason || 'The story asks for a person to review it.',
        awaits: 'commit',
        files,
        summary,
        patterns,
      }
    : {
        type: 'storyDone',
        ...ref,
        files,
        uncommitted,
        unchecked: passedChecks(verified).length === 0,
        proof: proofLevelOf(verified),
        isTickedAtHome,
        summary,
        patterns,
      };
}

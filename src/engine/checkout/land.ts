/** Records verified work: the tick, the progress entry and the commit, all or none. */
import { resolve } from 'node:path';
import type { Range } from '../../git/history';
import { ignoredMatcher } from '../../git/status';
import { writeBytes } from '../../workspace/files';
import type { LandingEvent } from '../protocol/events';
import type { CheckResult, Failure } from '../protocol/values';
import type { Transcript } from '../store/transcript';
import { commitChanges } from './commit';
import { passedChecks, recordChanges, undoRecords, writeRecords, writeWorklog } from './records';
import type { RepoSession } from './session';
import type { StoryCheckout } from './storyCheckout';
import type { VerifiedStory } from './verifiedStory';

export interface Landed {
  /** For the journal. */
  event: LandingEvent & { work: Range };
  /** The checks that ran on the work as it landed. */
  checks: CheckResult[];
}

export type Landing = Landed | { failure: Failure; checks?: CheckResult[] };

export async function land(
  session: RepoSession,
  checkout: StoryCheckout,
  verified: VerifiedStory,
  event: LandingEvent,
  log: Transcript,
): Promise<Landing> {
  const { checks } = verified;
  checkout.enter({ name: 'committing', event });
  let worklog: ReturnType<typeof writeWorklog>;
  let landing: Landing | undefined;
  try {
    writeRecords(checkout, verified);
    worklog = writeWorklog(checkout, verified);
    if (!session.settings.commit)
      return (landing = { checks, event: { ...event, work: await checkout.keep('kept', verified.changes) } });
    const changes = [...verified.changes, ...recordChanges(checkout)];
    if (worklog && !ignoredMatcher(checkout.snapshot.ignored)(worklog.path))
      changes.push({ path: worklog.path, kind: 'modified' });
    const result = await commitChanges(session, verified.story, checkout, changes, log, verified.subject);
    if ('failure' in result) return (landing = result);
    const work = { from: checkout.snapshot.head, to: result.commit };
    return (landing = { checks, event: { ...event, commit: result.commit, work } });
  } finally {
    if (!landing || 'failure' in landing) {
      undoRecords(checkout);
      if (worklog) writeBytes(resolve(checkout.root, worklog.path), worklog.before);
    }
  }
}

export function landingEvent(verified: VerifiedStory, isTickedAtHome?: true): LandingEvent {
  const {
    ref,
    kind,
    verdict: { summary, patterns, reason },
  } = verified;
  const files = verified.changes.slice(0, 200).map(({ path }) => path);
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
        unchecked: passedChecks(verified).length === 0,
        isTickedAtHome,
        summary,
        patterns,
      };
}

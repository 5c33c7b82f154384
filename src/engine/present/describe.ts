/** Each event as the line that a terminal shows for it. */
import type { Problem } from '../../base/problem';
import { paint } from '../../base/terminalText';
import { count, joinParts, oneLine } from '../../base/text';
import { formatDuration, secondsBetween } from '../../base/time';
import { APPROVAL_ATTEMPT, type EventOf, type JournalEntry } from '../protocol/events';
import { proofOf } from '../protocol/proof';
import type { JournalState } from '../protocol/state';
import { formatUsage } from './format';
import { secondsSpent, uncommittedText } from './stories';

function attemptLine({ story: first, with: others = [], title, attempt }: EventOf<'attemptStarted'>): string {
  const story = [first, ...others.map((other) => other.story)].join(', ');
  const round = attempt === APPROVAL_ATTEMPT ? ' (approved)' : attempt > 1 ? ` (attempt ${attempt})` : '';
  return `\n${paint('bold', `▶ ${story} ${oneLine(title)}${round}`)}`;
}

/** A client's own advice on what to do about some problems. */
export type Hints = (problems: readonly Problem[]) => string[];

// No default case: a new type of event does not compile until it has its line.
export function describeEvent(event: JournalEntry, state: JournalState, hints: Hints): string | undefined {
  const explain = (message: string, problems: readonly Problem[] = []): string =>
    [message, ...hints(problems)].join('\n');
  switch (event.type) {
    case 'workstreamStarted':
      return paint(
        'dim',
        joinParts([
          event.prd,
          event.branch && `branch: ${event.branch}`,
          state.run?.start.agent && `agent: ${state.run.start.agent}`,
          `checks: ${event.checks.join(', ') || 'none'}`,
        ]),
      );
    case 'stepStarted':
      return `\n${paint('bold', `▶ ${event.step}`)}`;
    case 'attemptStarted':
      return attemptLine(event);
    case 'attemptEnded':
      return event.failure && paint('yellow', explain(`✗ ${event.failure.reason}`, event.failure.problems));
    case 'storyDone': {
      const record = state.recordOf(event);
      const facts = [
        event.commit?.slice(0, 7),
        count((record?.done ?? event).files.length, 'file'),
        record && formatDuration(secondsSpent(record)),
        record && formatUsage(record.usage),
      ];
      return paint(
        'green',
        joinParts([
          `✓ ${state.idsBuiltWith(event).join(', ')} done`,
          proofOf(record),
          uncommittedText(event),
          ...facts,
        ]),
      );
    }
    case 'storyFailed': {
      // An attempt's own line has given the reason, where there was an attempt.
      const isSaid = state.recordOf(event)?.attempts.at(-1)?.end?.failure?.reason === event.reason;
      return paint(
        'red',
        `✗ ${state.idsBuiltWith(event).join(', ')} failed.${isSaid ? '' : ` ${event.reason}`}${event.kept ? ` Its work is kept at ${event.kept.ref}` : ''}`,
      );
    }
    case 'storyNeedsReview':
      return paint(
        'yellow',
        `? ${event.story} needs your review. ${event.reason}${event.kept ? ` Its work is kept at ${event.kept.ref}` : ''}`,
      );
    case 'storyReverted':
      return event.commit && paint('green', `✓ ${event.story} reverted · ${event.commit.slice(0, 7)}`);
    case 'finalChecks':
      return event.failure
        ? paint('yellow', `✗ ${event.failure.reason}`)
        : paint('green', '✓ The final checks pass.');
    case 'finalReview':
      return event.review.approved
        ? paint('green', '✓ The final review approves.')
        : paint('yellow', `✗ The final review does not approve. ${event.review.feedback}`);
    case 'merged':
      return paint('green', `✓ Merged ${event.branch} into ${event.into}.`);
    case 'notice':
      return paint('yellow', explain(event.message, event.problems));
    case 'paused':
      return paint(
        'yellow',
        state.run?.running.size ? 'Pausing once the current attempt has ended.' : 'Paused.',
      );
    case 'held':
      return paint('yellow', `Paused. ${event.message}`);
    case 'waiting':
      return paint(
        'yellow',
        `${event.reason}. Waiting until ${new Date(event.until).toLocaleString()}; this costs no attempt.`,
      );
    case 'resumed':
      return paint('dim', 'Going on.');
    case 'runEnded': {
      const { run } = state;
      const facts =
        run && joinParts([formatDuration(secondsBetween(run.start, event)), formatUsage(run.usage)]);
      const colour =
        event.outcome === 'complete'
          ? 'green'
          : event.outcome === 'failed' || event.outcome === 'not-started'
            ? 'red'
            : 'yellow';
      return `\n${paint(colour, explain(event.message, event.problems))} ${paint('dim', `(${facts ?? ''})`)}`;
    }
    case 'storyQueued':
      return paint('dim', `${event.story} is queued.`);
    case 'queueCleared':
    case 'questionAsked':
    case 'questionAnswered':
    case 'questionClosed':
    case 'runStarted':
    case 'progress':
    case 'stepEnded':
    case 'usage':
    case 'storyInterrupted':
    case 'storyApproved':
    case 'storyReset':
    case 'storySkipped':
    case 'workstreamEnded':
    case 'branchChanged':
    case 'fileSaved':
    case 'fileDeleted':
    case 'requested':
      return undefined;
  }
}

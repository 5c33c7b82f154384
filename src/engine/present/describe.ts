/** Each event as the line that a terminal shows for it. */
import type { Problem } from '../../base/problem';
import { paint } from '../../base/terminalText';
import { asSentence, count, joinParts, oneLine } from '../../base/text';
import { formatDuration, secondsBetween, timeText } from '../../base/time';
import type { EventOf, JournalEntry } from '../protocol/events';
import { gapText, isOnlySentBack, proofOfBuild } from '../protocol/proof';
import type { JournalState } from '../protocol/state';
import { isBuilt, mayOverrule } from '../protocol/storyRecord';
import type { StoryRef } from '../protocol/values';
import { formatUsage } from './format';
import { pullRequestText } from './prdView';
import { uncommittedText } from './stories';

function attemptLine(event: EventOf<'attemptStarted'>, state: JournalState): string {
  const { kind, number: overAllRuns = 1, isRefinement } = state.recordOf(event)?.attempts.at(-1) ?? {};
  const number = isRefinement ? event.attempt : overAllRuns;
  const remarks = [
    isRefinement && 'refinement',
    kind === 'approval' ? 'approved' : number > 1 && `attempt ${number}`,
  ];
  const round = remarks.filter(Boolean).join(', ');
  const ids = [event, ...(event.with ?? [])].map(({ story }) => story).join(', ');
  return `\n${paint('bold', `▶ ${ids} ${oneLine(event.title)}${round && ` (${round})`}`)}`;
}

function nameIn(event: StoryRef, state: JournalState): string {
  const ids = state.idsBuiltWith(event).join(', ');
  return isBuilt(state.recordOf(event)) ? `The refinement of ${ids}` : ids;
}

const MOST_GAPS = 10;

/** A client's own advice on what to do about some problems. */
export type Hints = (problems: readonly Problem[]) => string[];

// No default case: a new type of event does not compile until it has its line.
export function describeEvent(event: JournalEntry, state: JournalState, hints: Hints): string | undefined {
  const explain = (message: string, problems: readonly Problem[] = []): string =>
    [message, ...hints(problems)].join('\n');
  switch (event.type) {
    case 'runStarted':
      return event.confinement && paint('dim', event.confinement);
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
      return attemptLine(event, state);
    case 'attemptEnded':
      return (
        event.failure &&
        paint(
          'yellow',
          explain(
            `${isOnlySentBack(event.failure) ? '↩' : '✗'} ${event.failure.reason}`,
            event.failure.problems,
          ),
        )
      );
    case 'storyDone': {
      const record = state.recordOf(event);
      const build = record?.builds.at(-1);
      const facts = [
        event.commit?.slice(0, 7),
        count((build?.done ?? event).files.length, 'file'),
        // These are the whole story's. The run's last line has a refinement's.
        ...(record && !build?.attempt?.isRefinement
          ? [formatDuration(record.seconds), formatUsage(record.usage)]
          : []),
      ];
      const {
        gaps = [],
        needsNoTest,
        criterionTests = [],
        criterionChecks = [],
      } = (!build?.attempt?.isRefinement && !build?.isApproved && build?.attempt?.end) || {};
      const missing = needsNoTest ? [] : gaps;
      const [shown, unshown] = [
        criterionTests.length + criterionChecks.length,
        missing.filter(({ criterion }) => criterion !== undefined).length,
      ];
      const lines = missing.slice(0, MOST_GAPS).map((gap) => paint('yellow', `\n  ! ${gapText(gap)}`));
      return (
        paint(
          'green',
          joinParts([
            `✓ ${state.idsBuiltWith(event).join(', ')} ${build?.attempt?.isRefinement ? 'refined' : 'done'}`,
            build && proofOfBuild(build),
            unshown > 0 && `${shown} of ${count(shown + unshown, 'criterion', 'criteria')} shown`,
            uncommittedText(event),
            ...facts,
          ]),
        ) + lines.join('')
      );
    }
    case 'storyFailed': {
      // An attempt's own line has given the reason, where there was an attempt.
      const isSaid = state.recordOf(event)?.attempts.at(-1)?.end?.failure?.reason === event.reason;
      return paint(
        'red',
        `✗ ${nameIn(event, state)} failed.${isSaid ? '' : ` ${asSentence(event.reason)}`}${event.kept ? ` Its work is kept at ${event.kept.ref}` : ''}${mayOverrule(state.recordOf(event)) ? explain('', [{ code: 'may-overrule', story: event.story }]) : ''}`,
      );
    }
    case 'storyNeedsReview':
      return paint(
        'yellow',
        `? ${nameIn(event, state)} needs your review. ${asSentence(event.reason)}${event.kept ? ` Its work is kept at ${event.kept.ref}` : ''}`,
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
        `${event.reason}. Waiting until ${timeText(event.until)}; this costs no attempt.`,
      );
    case 'resumed':
      return paint('dim', 'Continuing.');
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
    case 'pullRequestChanged':
      return paint('dim', `${pullRequestText(event.pullRequest)}: ${event.pullRequest.url}`);
    case 'prdMoved':
    case 'feedbackDeclined':
    case 'queueCleared':
    case 'questionAsked':
    case 'questionAnswered':
    case 'questionClosed':
    case 'progress':
    case 'stepEnded':
    case 'usage':
    case 'storyInterrupted':
    case 'storyApproved':
    case 'storyReset':
    case 'storySkipped':
    case 'refinementRequested':
    case 'workstreamEnded':
    case 'branchChanged':
    case 'fileSaved':
    case 'fileDeleted':
    case 'requested':
      return undefined;
  }
}

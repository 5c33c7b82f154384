/** The list of runs, and the report of one run as it was when it ended. */
import { capitalised, joinParts, listed } from '../../../base/text';
import { formatDuration, secondsBetween, timeText } from '../../../base/time';
import { proofOf } from '../../protocol/proof';
import type { RunRecord } from '../../protocol/runRecord';
import type { RunOutcome } from '../../protocol/values';
import type { PastRun } from '../../store/pastRuns';
import { formatUsage } from '../format';
import { recordText } from './evidence';
import type { ReportLinks } from './links';
import { link } from './links';
import { agentsOf } from './stories';
import { bullets, list, paragraphs, reportText, section } from './text';
import { timelineOf, timelineText } from './timeline';

const MOST_NOTICES = 30;

const ENDINGS: Record<RunOutcome, string> = {
  complete: 'finished',
  failed: 'ended with a failure',
  'not-started': 'did not start',
  unfinished: 'ended with stories left',
  stopped: 'was stopped',
};

function factsOf({ start, end, usage }: RunRecord): string {
  return joinParts([
    end && formatDuration(secondsBetween(start, end)),
    start.agent && `agent: ${start.agent}`,
    formatUsage(usage),
  ]);
}

function noticesOf({ notices }: RunRecord): string[] {
  return [...new Set(notices.map(({ message }) => message))].slice(-MOST_NOTICES);
}

/** A run's own last message is left out, since later decisions may have made it untrue. */
export function runList(runs: readonly PastRun[], links: ReportLinks, withNotices = true): string {
  return list(
    runs.map(({ run, state }) => {
      const { start, end } = run;
      const ids = state.stories.all().flatMap(({ ref, attempts }) => (attempts.length > 0 ? ref.story : []));
      const facts = [
        ids.length > 0 && `worked on ${listed(ids)}`,
        end ? ENDINGS[end.outcome] : 'has not ended',
        factsOf(run),
        !links.run && `run ${start.run}`,
      ];
      const notices = withNotices
        ? noticesOf(run).map((message) => `\n  - ${reportText(message, 1000)}`)
        : [];
      return `${link(reportText(timeText(start.time)), links.run?.(start.run))} · ${reportText(joinParts(facts))}${notices.join('')}`;
    }),
  );
}

export function timeline({ run, state }: PastRun, links: ReportLinks): string {
  const lanes = timelineOf(state);
  if (lanes.length === 0) return '';
  return links.timeline
    ? `!${link("Each story's attempts over time", links.timeline(run))}`
    : timelineText(lanes);
}

export function runReport(past: PastRun, links: ReportLinks): string {
  const { run, state } = past;
  const stories = state.stories.all().map((record) => {
    const { ref, attempts, reason, landed, usage } = record;
    const where = run.start.prds.length > 1 ? ` in ${ref.prd}` : '';
    const facts = [
      record.refinement !== undefined && 'refinement',
      record.state.replace('-', ' '),
      proofOf(record),
      ...agentsOf(record).map((agent) => `agent: ${agent}`),
      formatUsage(usage),
      ...landed.map(({ commit }) => commit?.slice(0, 7)),
      reason,
    ];
    return paragraphs([
      `### ${reportText(`${ref.story} ${attempts.at(-1)?.start.title ?? ''}${where}`, 160)}`,
      reportText(capitalised(joinParts(facts)), 1000),
      recordText(record, links),
    ]);
  });
  return paragraphs([
    `# The run of ${reportText(timeText(run.start.time))}`,
    `**${reportText(run.end?.message ?? 'It has not ended.', 2000)}**`,
    reportText(joinParts([listed(run.start.prds), factsOf(run)])),
    `This is how things stood at the end of that run.${links.report ? ` ${link('See how they stand now', links.report)}.` : ''}`,
    section('## Stories', paragraphs(stories)),
    section('## Timeline', timeline(past, links)),
    section('## Notices', bullets(noticesOf(run))),
  ]);
}

/** The morning report. Every word from a PRD or an agent passes through `reportText`. */
import { join, resolve } from 'node:path';
import { RalphError } from '../../../base/errors';
import { count, joinParts } from '../../../base/text';
import { formatDuration, secondsBetween } from '../../../base/time';
import { writeText } from '../../../workspace/files';
import { readPrdIfPossible } from '../../../workspace/prdFile';
import type { Project } from '../../../workspace/project';
import type { RunRecord } from '../../protocol/runRecord';
import type { Journal } from '../../store/journal';
import { checkText } from '../evidence';
import { formatUsage } from '../format';
import { storyViews } from '../stories';
import { evidence } from './evidence';
import { bullets, overview, section, unresolved } from './stories';
import { reportText } from './text';
import { timelineOf, timelineSvg, timelineText } from './timeline';

export interface ReportOptions {
  /** The name of a picture of the timeline. Without one it is drawn in text, which goes anywhere. */
  picture?: string;
  /** Only this PRD. */
  prd?: string;
}

const MOST_FILES = 200;

function lastRun({ state }: Journal): RunRecord {
  if (!state.run) throw new RalphError('Ralph has not run here yet, so there is nothing to report.');
  return state.run;
}

export function reportOf(project: Project, journal: Journal, { picture, prd }: ReportOptions = {}): string {
  const run = lastRun(journal);
  const { start, end } = run;
  const timeline = timelineOf(journal.state, prd ? [prd] : start.prds);
  const prds = (prd ? [prd] : start.prds).map((name, _, all) =>
    prdReport(project, journal, name, all.length > 1, picture !== undefined),
  );
  const facts = [
    `Started ${new Date(start.time).toLocaleString()}`,
    end && formatDuration(secondsBetween(start, end)),
    start.agent && `agent: ${start.agent}`,
    formatUsage(run.usage),
  ];
  const parts = [
    '# Ralph report',
    `**${reportText(end?.message ?? (journal.isLive ? 'The run is still at work.' : 'The run broke off.'), 1000)}**`,
    reportText(joinParts(facts)),
    ...prds.map(({ summary }) => summary),
    timeline.length > 0 &&
      `## Timeline\n\n${picture ? `![Each story's attempts over time](${picture})` : timelineText(timeline)}`,
    ...prds.map(({ details }) => details),
    section('## Notices', bullets([...new Set(run.notices.map(({ message }) => message))].slice(-30))),
  ];
  return `${paragraphs(parts)}\n`;
}

function prdReport(
  project: Project,
  journal: Journal,
  name: string,
  isOneOfSeveral: boolean,
  showsPictures: boolean,
): { summary: string; details: string } {
  const prd = readPrdIfPossible(resolve(project.root, name), journal.state.prds.get(name)?.settings)?.prd;
  const heading = `## ${reportText(prd?.title ?? name)}`;
  if (!prd) return { summary: `${heading}\n\nThis PRD cannot be read any more.`, details: '' };
  const views = storyViews(name, prd, journal);
  const prdRecord = journal.state.prds.get(name);
  const done = views.flatMap(({ record, state }) => (state === 'done' && record?.done) || []);
  const files = [...new Set(done.flatMap((each) => each.files))].sort();
  const { finalReview: review, finalChecks } = prdRecord ?? {};
  const summary = [
    heading,
    reportText(
      joinParts([
        name,
        prdRecord?.branch && `branch ${prdRecord.branch}${prdRecord.awaitsMerge ? ', not merged' : ''}`,
      ]),
    ),
    overview(views),
    section('### Unresolved', unresolved(views)),
    finalChecks && `### Final checks\n\n${bullets(finalChecks.checks.map(checkText))}`,
    review &&
      `### Final review\n\n${review.approved ? 'Approved.' : 'Not approved.'} ${reportText(review.feedback, 4000)}`.trim(),
  ];
  const details = [
    evidence(views, showsPictures),
    section('### Patterns learned', bullets([...new Set(done.flatMap(({ patterns }) => patterns))])),
    section(`### ${count(files.length, 'file')} changed`, bullets(files.slice(0, MOST_FILES))),
  ];
  return {
    summary: paragraphs(summary),
    details: section(`## Evidence${isOneOfSeveral ? ` for ${reportText(name)}` : ''}`, paragraphs(details)),
  };
}

function paragraphs(parts: readonly (string | false | undefined)[]): string {
  return parts.filter(Boolean).join('\n\n');
}

/** Writes the report and its picture beside the journal, and returns the report's path. */
export function writeReport(project: Project, journal: Journal): string {
  const path = join(journal.dir, 'report.md');
  writeText(
    join(journal.dir, 'timeline.svg'),
    timelineSvg(timelineOf(journal.state, lastRun(journal).start.prds)),
  );
  writeText(path, reportOf(project, journal, { picture: 'timeline.svg' }));
  return path;
}

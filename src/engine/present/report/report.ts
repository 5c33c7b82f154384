/** The morning report: each PRD as it stands now. Every word from a PRD or an agent passes through `reportText`. */
import { resolve } from 'node:path';
import { addUsage, type Usage } from '../../../agents/adapter';
import { RalphError } from '../../../base/errors';
import { count, joinParts, listed } from '../../../base/text';
import { readPrdIfPossible } from '../../../workspace/prdFile';
import type { PrdRecord } from '../../protocol/prdRecord';
import type { JournalState } from '../../protocol/state';
import type { Journal, ProjectContext } from '../../store/journal';
import { readPastRuns } from '../../store/pastRuns';
import { checkText } from '../evidence';
import { formatUsage } from '../format';
import { currentEnding, type PrdView, prdView, summaryOf } from '../prdView';
import { attention } from './attention';
import { evidence } from './evidence';
import { link, type ReportLinks } from './links';
import { runList, timeline } from './runs';
import { overview } from './stories';
import { bullets, paragraphs, reportText, section } from './text';
import { droppedSandbox } from '../../protocol/runRecord';
import { runStatus } from '../runStatus';

const MOST = { prds: 20, runs: 20, files: 200 };

/** Of the PRD with this name, or else of those that Ralph has run most recently. */
export function reportOf(
  { project, journal }: ProjectContext,
  links: ReportLinks = {},
  name?: string,
): string {
  const { state } = journal;
  if (!state.run) throw new RalphError('Ralph has not run here yet, so there is nothing to report.');
  const prds: PrdView[] = [];
  for (const each of name ? [name] : namesByRecency(state)) {
    const file =
      prds.length < MOST.prds &&
      readPrdIfPossible(resolve(project.root, each), state.prds.get(each)?.settings);
    if (file) prds.push(prdView(each, file.prd, journal));
  }
  const gone = (name ? [name] : state.run.start.prds).filter(
    (each) => !prds.some((prd) => prd.name === each),
  );
  const runs = readPastRuns(journal, (start) => !name || start.prds.includes(name), MOST.runs + 1);
  const lastBuild = runs.find(({ run }) => run.start.agent);
  const needs = attention(prds, runs, links);
  const parts = [
    '# Ralph report',
    prds.length > 0 && `**${reportText(summaryOf(prds), 1000)}**`,
    (!name || state.run.start.prds.includes(name)) && reportText(lastRunNews(journal, prds), 1000),
    gone.length > 0 &&
      reportText(
        `Ralph cannot read ${listed(gone)} any more. Its history is kept under that path, and comes back if the file does.`,
      ),
    section('## Needs you', needs),
    ...prds.map((prd) => prdReport(prd, links)),
    section('## Timeline of the last run', lastBuild ? timeline(lastBuild, links) : ''),
    section(
      '## Sandbox',
      lastBuild
        ? reportText(droppedSandbox(lastBuild.run) ?? lastBuild.run.start.confinement ?? '', 1000)
        : '',
    ),
    section('## Runs', runList(runs.slice(0, MOST.runs), links)),
    runs.length > MOST.runs &&
      `These are the last ${MOST.runs} runs. ${links.allRuns ? link('Show all', links.allRuns) : '`ralph report --run` lists them all.'}`,
  ];
  return `${paragraphs(parts)}\n`;
}

function namesByRecency({ prds }: JournalState): string[] {
  const timeOf = ({ lastBuild }: PrdRecord): string => lastBuild?.time ?? '';
  return prds
    .values()
    .sort((a, b) => timeOf(b).localeCompare(timeOf(a)))
    .map(({ prd }) => prd);
}

/** Why the last run has ended, where the stories alone do not say. */
function lastRunNews(journal: Journal, prds: readonly PrdView[]): string {
  const status = journal.isLive && runStatus(journal, prds);
  if (status)
    return status.phase === 'Running' ? 'A run is in progress.' : `The run is waiting. ${status.detail}`;
  if (!journal.state.run?.end) return 'The last run ended unexpectedly.';
  const ending = currentEnding(journal.state, prds);
  if (!ending || ending.outcome === 'complete') return '';
  const sentences = new Set(summaryOf(prds).split(/(?<=\.) /));
  const news = ending.message.split(/(?<=\.)\s/).filter((sentence) => !sentences.has(sentence));
  return news.length > 0 ? `Ralph's last message was: ${news.join(' ')}` : '';
}

function prdReport({ name, prd, record, stories, done, unmergedOn }: PrdView, links: ReportLinks): string {
  const builds = stories.flatMap(({ record, state }) => (state === 'done' && record?.builds) || []);
  const files = [...new Set(builds.flatMap((build) => build.done.files))].sort();
  const { finalReview: review, finalChecks, merge, branch } = record ?? {};
  const isMerged =
    merge && !unmergedOn && merge.branch === branch && builds.every((build) => build.done.time <= merge.time);
  const facts = [
    name,
    `${done}/${stories.length} done`,
    !isMerged && branch && `branch ${branch}${unmergedOn ? ', not merged' : ''}`,
    merge && `${merge.branch} was merged into ${merge.into} at ${merge.commit.slice(0, 7)}`,
    formatUsage(stories.reduce((sum: Usage, { record }) => addUsage(sum, record?.usage ?? {}), {})),
  ];
  return paragraphs([
    `## ${reportText(prd.title ?? name)}`,
    reportText(joinParts(facts)),
    overview(stories, links),
    finalChecks && `### Final checks\n\n${bullets(finalChecks.checks.map(checkText))}`,
    review &&
      `### Final review\n\n${review.approved ? 'Approved.' : 'Not approved.'} ${reportText(review.feedback, 4000)}`.trim(),
    evidence(stories, links),
    section('### Patterns learned', bullets([...new Set(builds.flatMap((build) => build.done.patterns))])),
    section(`### ${count(files.length, 'file')} changed`, bullets(files.slice(0, MOST.files))),
  ]);
}

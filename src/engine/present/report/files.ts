/** The report as files: on disk after each run, and as linked pages that an editor asks for one by one. */
import { join } from 'node:path';
import { RalphError } from '../../../base/errors';
import { readWorkingFile } from '../../../git/workingFiles';
import { readBytes, relativePath, writeText } from '../../../workspace/files';
import type { Journal, ProjectContext } from '../../store/journal';
import { type PastRun, readPastRuns } from '../../store/pastRuns';
import type { ReportLinks } from './links';
import { reportOf } from './report';
import { runList, runReport } from './runs';
import { timelineOf, timelineSvg } from './timeline';
import { plainText } from '../../../base/terminalText';
import { readTranscript } from '../../store/readTranscript';

function pastRun(journal: Journal, id: string): PastRun | undefined {
  return readPastRuns(journal, ({ run }) => run === id, 1)[0];
}

export function reportOfRun({ journal }: ProjectContext, id: string, links: ReportLinks = {}): string {
  const past = pastRun(journal, id);
  if (!past) throw new RalphError(`There is no run ${id} here.`, { code: 'run-missing' });
  return `${runReport(past, links)}\n`;
}

export function listOfRuns({ journal }: ProjectContext, links: ReportLinks = {}): string {
  return `# All runs\n\n${
    runList(
      readPastRuns(journal, () => true),
      links,
      false,
    ) || 'Ralph has not run here yet.'
  }\n`;
}

/** Writes `report.md` and its timeline beside the journal. */
export function writeReport(context: ProjectContext): void {
  const { journal } = context;
  const past = pastRun(journal, journal.state.lastBuild?.start.run ?? '');
  if (past) writeText(join(journal.dir, 'timeline.svg'), timelineSvg(timelineOf(past.state)));
  writeText(
    join(journal.dir, 'report.md'),
    reportOf(context, {
      picture: (path) => path,
      transcript: (path) => path,
      timeline: () => 'timeline.svg',
      line: (path, line) => `${relativePath(journal.dir, join(context.project.root, path))}#L${line}`,
    }),
  );
}

/** One page or picture by its path. Any other Markdown file is the report itself. `changes` gives the path of a story's diff. */
export function reportPage(
  context: ProjectContext,
  path: string,
  changes: ReportLinks['changes'],
): Buffer | undefined {
  const { journal } = context;
  const links: ReportLinks = {
    changes,
    picture: (picture) => picture,
    transcript: (log) => log,
    // A preview keeps a picture for as long as its path stays the same.
    timeline: ({ start, end }) => `timelines/${end ? 0 : Date.now()}/${start.run}.svg`,
    line: (file, line) => `files/${file}#L${line}`,
    run: (id) => `Run ${id}.md`,
    allRuns: 'All runs.md',
    report: 'Ralph report.md',
  };
  if (/^runs\/[\w-]+\/[^/\\]+\.pictures\/[^/\\]+$/.test(path)) return readBytes(join(journal.dir, path));
  if (/^runs\/[\w-]+\/[^/\\]+\.log$/.test(path))
    return Buffer.from(plainText(readTranscript(journal.dir, path)));
  if (path.startsWith('files/'))
    return path.split('/').includes('..')
      ? undefined
      : readWorkingFile(context.project.root, path.slice('files/'.length));
  const [, timelineId, runId] = /^timelines\/\d+\/(.+)\.svg$|^Run (.+)\.md$/.exec(path) ?? [];
  const past = timelineId && pastRun(journal, timelineId);
  if (past) return Buffer.from(timelineSvg(timelineOf(past.state)));
  if (runId) return Buffer.from(reportOfRun(context, runId, links));
  if (path === links.allRuns) return Buffer.from(listOfRuns(context, links));
  return /^[^/]+\.md$/.test(path) ? Buffer.from(reportOf(context, links)) : undefined;
}

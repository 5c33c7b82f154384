import { join } from 'node:path';
import { RalphError } from '../../base/errors';
import { statOf } from '../../git/workingFiles';
import { gh } from '../../github/gh';
import { readText, relativePath, writeState } from '../../workspace/files';
import type { PrdFile } from '../../workspace/prdFile';
import { hashOf } from '../../workspace/userState';
import { criterionViews } from '../present/evidence';
import { prdView } from '../present/prdView';
import { table } from '../present/report/text';
import { notice, type ProjectContext } from '../store/journal';
import { said } from './description';
import { NO_ROUND, withMark } from './feedback';

/** Posts the pictures of a PRD's visits below its pull request, each once, where gh can attach them. */
const MOST = 20;

export async function attachPictures(
  context: ProjectContext,
  url: string,
  { path, prd }: PrdFile,
  signal: AbortSignal,
): Promise<void> {
  const { project, journal } = context;
  const postedPath = join(journal.dir, 'descriptions', `pictures-${hashOf(url).slice(0, 12)}`);
  const posted = readText(postedPath)?.split('\n') ?? [];
  const fresh = prdView(relativePath(project.root, path), prd, journal)
    .stories.flatMap((view) => {
      const criteria = criterionViews(view).toReversed();
      return [
        ...new Map(
          criteria.flatMap(({ visit, text }) =>
            visit ? [[visit, `${view.story.id}: ${text}`] as const] : [],
          ),
        ),
      ];
    })
    .filter(([{ after }]) => after !== undefined && !posted.includes(after) && statOf(journal.dir, after))
    .slice(0, MOST);
  const options = { cwd: project.root, signal };
  if (
    fresh.length === 0 ||
    !(await gh(['pr', 'comment', '--help'], 'gh failed', options)).includes('--attach')
  )
    return;

  const fileOf = (picture: string | undefined): string[] => (picture ? [`./${picture}`] : []);
  const rows = fresh.map(([{ before, after }, text]) => [
    said(text, 200),
    ...[before, after].map((each) =>
      fileOf(each)
        .map((file) => `![](${file})`)
        .join(),
    ),
  ]);
  const input = withMark(table([['Criterion', 'Before', 'After'], ...rows]), 'pictures', NO_ROUND);
  const files = fresh
    .flatMap(([{ before, after }]) => [before, after].flatMap(fileOf))
    .map((file) => `--attach=${file}`);
  // Noted first, so that a crash cannot post them twice.
  writeState(postedPath, [...posted, ...fresh.map(([{ after }]) => after)].join('\n'));
  try {
    await gh(['pr', 'comment', url, '--body-file', '-', ...files], 'gh could not attach the pictures', {
      ...options,
      cwd: journal.dir,
      input,
    });
  } catch (error) {
    if (!(error instanceof RalphError)) throw error;
    notice(context, `${error.message} The report has them.`);
  }
}

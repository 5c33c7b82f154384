import { existsSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { RalphError } from '../base/errors';
import type { ListChoices } from '../prd/model';
import { findPrds, obviousPrd, trackersIn } from '../workspace/discover';
import { realPath } from '../workspace/files';
import { type PrdFile, prdFrom, readPrd } from '../workspace/prdFile';
import type { Project } from '../workspace/project';
import { projectAt } from '../workspace/project';
import { homeNews, homeOf, withoutTwins } from '../workspace/twins';
import { askChoice, hasTerminal } from './ask';
import { printError, shownPath } from './output';
import { openProject } from '../engine';
import { shellWord } from '../base/text';

export interface PrdFlag extends ListChoices {
  prd?: string;
}

function inFolder(folder: string): string {
  const paths = ['prd.md', 'prd.json'].map((name) => join(folder, name));
  return paths.find((path) => existsSync(path)) ?? join(folder, 'prd.md');
}

/** The PRDs that the command line names, as absolute paths. */
export function namedPrds(
  project: Project,
  paths: readonly (string | undefined)[],
  { prd }: PrdFlag,
): string[] {
  const flagged = prd && /^\d+$/.test(prd) ? inFolder(join(project.ralphDir, `PRD-${prd}`)) : prd;
  const named = [...paths, flagged].flatMap((path) => (path ? realPath(resolve(path)) : []));
  return [
    ...new Set(
      named.map((path) => (statSync(path, { throwIfNoEntry: false })?.isDirectory() ? inFolder(path) : path)),
    ),
  ];
}

export function noPrdMessage(project = projectAt('.')): string {
  const elsewhere = openProject(project.folder)
    .state.prds.values()
    .findLast(({ awaitsMerge }) => awaitsMerge);
  return [
    elsewhere?.branch === undefined
      ? 'There is no PRD here. "ralph init" starts one; or name a file.'
      : `There is no PRD here. ${elsewhere.prd} was built on a branch: "git switch ${shellWord(elsewhere.branch)}" goes there.`,
    ...trackersIn(project).map(({ message }) => message),
  ].join('\n');
}

/** The PRD that is named, else the obvious one, else the one that the user picks. */
export async function choosePrd(project: Project, path: string | undefined, flag: PrdFlag): Promise<PrdFile> {
  const [named] = namedPrds(project, [path], flag);
  return named ? { path: named, prd: readPrd(named, flag) } : chooseAmong(await findPrds(project), flag);
}

/** For a command that changes stories. */
export async function chooseHome(
  project: Project,
  path: string | undefined,
  flag: PrdFlag,
): Promise<PrdFile> {
  const file = await choosePrd(project, path, flag);
  const home = homeOf(file, await findPrds(project));
  if (home !== file) printError(homeNews(project, file, home));
  return home;
}

export async function chooseAmong(found: readonly PrdFile[], wanted: ListChoices = {}): Promise<PrdFile> {
  const files = found.map(({ path, prd }) => ({
    path,
    prd: prd.workflow ? prdFrom(path, prd.text, wanted) : prd,
  }));
  const obvious = obviousPrd(files);
  if (obvious) return obvious;
  if (files.length === 0) throw new RalphError(noPrdMessage());

  const ralph = openProject('.');
  const choices = withoutTwins(files).map((file) => ({
    file,
    label: `${shownPath(file.path)} (${ralph.viewOf(file).done} of ${file.prd.stories.length} done)`,
  }));
  if (hasTerminal()) {
    printError('Which PRD?');
    const chosen = await askChoice(choices);
    if (chosen) return chosen.file;
  }
  throw new RalphError(
    ['There are several PRDs. Name the one you mean:', ...choices.map(({ label }) => `  ${label}`)].join(
      '\n',
    ),
  );
}

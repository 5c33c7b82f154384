import { resolve } from 'node:path';
import { RalphError } from '../base/errors';
import { openProject, type RalphProject } from '../engine';
import type { StoryView } from '../engine/present';
import { storyFinder } from '../prd/ids';
import { findPrds } from '../workspace/discover';
import { relativePath } from '../workspace/files';
import { type PrdFile, readPrd, readPrdIfPossible } from '../workspace/prdFile';
import { withoutTwins } from '../workspace/twins';
import { choosePrd, namedPrds, type PrdFlag } from './choosePrd';
import { shownPath } from './output';

export interface ChosenStory {
  ralph: RalphProject;
  file: PrdFile;
  view: StoryView;
}

/** For the PRDs that Ralph finds, those of the last run, and these. */
export async function readGitForAll(ralph: RalphProject, paths: readonly string[] = []): Promise<void> {
  const { project, state } = ralph;
  if (!state.run) return;
  const found = await findPrds(project);
  const others = [...new Set([...paths, ...state.run.start.prds.map((name) => resolve(project.root, name))])]
    .filter((path) => !found.some((file) => file.path === path))
    .flatMap(
      (path) => readPrdIfPossible(path, state.prds.get(relativePath(project.root, path))?.settings) ?? [],
    );
  await ralph.readGit([...found, ...others]);
}

/** The PRD that is named, else those of the last run, else the obvious one. */
export async function lastPrds(ralph: RalphProject, flags: PrdFlag): Promise<PrdFile[]> {
  await readGitForAll(ralph, namedPrds(ralph.project, [], flags));
  const { project, state } = ralph;
  const names = flags.prd ? [] : (state.run?.start.prds ?? []);
  const files = names.flatMap(
    (name) => readPrdIfPossible(resolve(project.root, name), state.prds.get(name)?.settings) ?? [],
  );
  if (files.length > 0) return files;
  const { path, prd } = await choosePrd(project, undefined, flags);
  return [
    {
      path,
      prd: prd.workflow ? readPrd(path, state.prds.get(relativePath(project.root, path))?.settings) : prd,
    },
  ];
}

/** The tag that is named; or else the last run's, and the current one. */
function inEachTag({ path, prd }: PrdFile, { tag }: PrdFlag): PrdFile[] {
  const other = prd.tags && readPrd(path, { ...prd.options, tag });
  if (!other || other.options.tag === prd.options.tag) return [{ path, prd }];
  return [...(tag === undefined ? [{ path, prd }] : []), { path, prd: other }];
}

export async function chooseStory(id: string, flags: PrdFlag): Promise<ChosenStory> {
  const ralph = openProject('.');
  const files = await lastPrds(ralph, flags);
  // A story of a PRD that has been planned since the last run.
  if (!flags.prd && !files.some(({ prd }) => storyFinder(prd.stories)(id)))
    files.push(
      ...withoutTwins(await findPrds(ralph.project)).filter(
        ({ path }) => !files.some((file) => file.path === path),
      ),
    );
  const found = files
    .flatMap((file) => inEachTag(file, flags))
    .flatMap((file) => {
      const story = storyFinder(file.prd.stories)(id);
      const view = ralph.storiesOf(file).find((each) => each.story === story);
      return view ? { ralph, file, view } : [];
    });
  const names = (all: PrdFile[]): string => all.map(({ path }) => shownPath(path)).join(', ');
  const [first] = found;
  if (!first)
    throw new RalphError(
      `There is no story ${id} in ${names(files)}. "ralph status" lists the stories, and --prd names another PRD.`,
    );
  const tags = found.flatMap(({ file }) => file.prd.options.tag ?? []);
  if (tags.length > 1)
    throw new RalphError(`The tags ${tags.join(' and ')} both have a task ${id}. Name one with --tag.`);
  if (found.length > 1)
    throw new RalphError(`${id} is in ${names(found.map(({ file }) => file))}. Name one with --prd.`);
  return first;
}

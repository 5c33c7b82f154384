import { resolve } from 'node:path';
import { RalphError } from '../base/errors';
import type { ProjectStory } from '../engine/operations/storyChanges';
import { storyViews } from '../engine/present/stories';
import { Journal } from '../engine/store/journal';
import { storyFinder } from '../prd/ids';
import { findPrds } from '../workspace/discover';
import { relativePath } from '../workspace/files';
import { type PrdFile, readPrdIfPossible } from '../workspace/prdFile';
import { type Project, projectAt } from '../workspace/project';
import { withoutTwins } from '../workspace/twins';
import { choosePrd, type PrdFlag } from './choosePrd';
import { shownPath } from './output';

/** The PRD that is named, else those of the last run, else the obvious one. */
export async function lastPrds(
  project: Project,
  journal: Journal | undefined,
  flags: PrdFlag,
): Promise<PrdFile[]> {
  const names = flags.prd ? [] : (journal?.state.run?.start.prds ?? []);
  const files = names.flatMap((name) => readPrdIfPossible(resolve(project.root, name)) ?? []);
  if (files.length > 0) return files;
  return [await choosePrd(project, undefined, flags)];
}

export async function chooseStory(id: string, flags: PrdFlag): Promise<ProjectStory> {
  const project = projectAt('.');
  const journal = Journal.of(project);
  let files = await lastPrds(project, journal, flags);
  // A story of a PRD that has been planned since the last run.
  if (!flags.prd && !files.some(({ prd }) => storyFinder(prd.stories)(id)))
    files = [
      ...files,
      ...withoutTwins(await findPrds(project)).filter(
        ({ path }) => !files.some((file) => file.path === path),
      ),
    ];
  const found = files.flatMap((file) => {
    const story = storyFinder(file.prd.stories)(id);
    const view = storyViews(relativePath(project.root, file.path), file.prd, journal).find(
      (each) => each.story === story,
    );
    return view ? { project, file, view } : [];
  });
  const names = (all: PrdFile[]): string => all.map(({ path }) => shownPath(path)).join(', ');
  const [first] = found;
  if (!first)
    throw new RalphError(
      `There is no story ${id} in ${names(files)}. "ralph status" lists the stories, and --prd names another PRD.`,
    );
  if (found.length > 1)
    throw new RalphError(`${id} is in ${names(found.map(({ file }) => file))}. Name one with --prd.`);
  return first;
}

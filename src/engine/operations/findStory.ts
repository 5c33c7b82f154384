import { resolve } from 'node:path';
import { RalphError } from '../../base/errors';
import { storyFinder } from '../../prd/ids';
import { type PrdFile, readPrd } from '../../workspace/prdFile';
import type { Project } from '../../workspace/project';
import { type StoryView, storyViews } from '../present/stories';
import type { StoryRef } from '../protocol/values';
import type { ProjectContext } from '../store/journal';

/** A story as a user or an event names it. A key, where there is one, beats the ID. */
export type StoryName = Pick<StoryRef, 'prd' | 'story'> & { key?: string };

export interface ProjectStory {
  project: Project;
  file: PrdFile;
  view: StoryView;
}

/** Reads the PRD afresh, since a client's view of the story may be out of date. */
export function findStory({ project, journal }: ProjectContext, name: StoryName): ProjectStory {
  const path = resolve(project.root, name.prd);
  const recorded = journal.state.prds.get(name.prd)?.settings;
  const last = readPrd(path, recorded);
  // A key also says which of Task Master's lists is meant.
  for (const tag of [undefined, ...((name.key && last.tags) || [])]) {
    const prd = tag === undefined ? last : readPrd(path, { ...recorded, tag });
    const named = storyFinder(prd.stories)(name.story);
    const view = storyViews(name.prd, prd, journal).find(({ ref, story }) =>
      name.key ? ref.key === name.key : story === named,
    );
    if (view) return { project, file: { path, prd }, view };
  }
  throw new RalphError(`${name.prd} has no story ${name.story}.`, { code: 'story-missing' });
}

/** What a story has changed, from the journal or else from its commits' trailers. */
import { RalphError } from '../../base/errors';
import { oneLine } from '../../base/text';
import { git, unlessRefused } from '../../git/git';
import { changesIn, fileAt, isAncestor, type Range } from '../../git/history';
import type { Change } from '../../git/status';
import { findAgain } from '../../prd/ids';
import { findPrds } from '../../workspace/discover';
import { type PrdFile, prdFrom } from '../../workspace/prdFile';
import type { Project } from '../../workspace/project';
import { isInCheckout, isOwn, type OwnPaths, ownPathsOf } from '../checkout/managedPaths';
import { worklogPath } from '../checkout/worklog';
import type { StoryView } from '../present/stories';

export interface PastStory {
  project: Project;
  file: PrdFile;
  view: StoryView;
}

export async function pathsOf({ project, file }: PastStory): Promise<OwnPaths> {
  return ownPathsOf(project, file, await findPrds(project));
}

/** The files in a story's commit that are records of it, and not its code. */
export function recordsOf(paths: OwnPaths, { story }: StoryView): string[] {
  return [paths.prd, paths.progress, worklogPath(paths, story.id)].filter(isInCheckout);
}

/** The story's work on the branch that is checked out, oldest first. */
export async function landedWork(past: PastStory): Promise<Range[]> {
  const landed = past.view.record?.landed ?? [];
  const isHere = await Promise.all(
    landed.map(async ({ commit }) => !commit || isAncestor(past.project.root, commit, 'HEAD')),
  );
  return landed.length > 0 && isHere.every(Boolean) ? landed.map(({ work }) => work) : workByTrailer(past);
}

/** After a rebase, or in another clone. An ID may have been used before, so the PRD of the time must agree. */
async function workByTrailer({ project: { root }, view: { story, ref } }: PastStory): Promise<Range[]> {
  const trailer = `^Ralph-Story: ${oneLine(story.id).replace(/[.*[\\^$]/g, '\\$&')}$`;
  const ids = await unlessRefused(
    git(root, [
      'log',
      '-20',
      '-i',
      '--basic-regexp',
      '--no-show-signature',
      '--format=%H',
      `--grep=${trailer}`,
    ]),
  );
  const work: Range[] = [];
  for (const id of ids?.split('\n').filter(Boolean) ?? []) {
    const then = findAgain(story, prdFrom(ref.prd, (await fileAt(root, id, ref.prd)) ?? ''));
    const isOurs =
      then?.title === story.title && (await changesIn(root, { from: `${id}^`, to: id })).length > 0;
    // An older commit that ticked the story belongs to a build that was reverted.
    if (isOurs && then.done && work.length > 0) break;
    if (isOurs) work.unshift({ from: `${id}^`, to: id });
  }
  return work;
}

/** Kept work where there is some to look at, else what has landed. */
export async function shownWork(past: PastStory): Promise<Range[]> {
  const { record, state, story } = past.view;
  const kept = state !== 'done' && record?.awaits !== 'commit' && record?.kept;
  const work = kept
    ? [kept]
    : record?.landed.length
      ? record.landed.map((each) => each.work)
      : await workByTrailer(past);
  if (work.length === 0) throw new RalphError(`Ralph has no changes on record for ${story.id}.`);
  return work;
}

/** Each changed file once, from before the first change to it until after the last. */
export async function changedFiles(past: PastStory): Promise<(Change & Range)[]> {
  const paths = await pathsOf(past);
  const records = recordsOf(paths, past.view);
  const files = new Map<string, Change & Range>();
  for (const { from, to } of await shownWork(past)) {
    for (const { path, kind } of await changesIn(past.project.root, { from, to })) {
      const first = files.get(path);
      if (!isOwn(paths, path) && !records.includes(path))
        files.set(path, {
          path,
          kind: kind === 'deleted' ? kind : (first?.kind ?? kind),
          from: first?.from ?? from,
          to,
        });
    }
  }
  return [...files.values()];
}

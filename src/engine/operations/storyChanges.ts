/** What a story has changed, from the journal or else from its commits' trailers. */
import { RalphError } from '../../base/errors';
import { oneLine } from '../../base/text';
import { git, unlessRefused } from '../../git/git';
import { fileAt, type Range, resolveCommit, streamPatch } from '../../git/history';
import { nulSplit } from '../../git/paths';
import { changesIn } from '../../git/trees';
import { findAgain } from '../../prd/ids';
import { countTicked, type Prd, type Story } from '../../prd/model';
import { findPrds } from '../../workspace/discover';
import { prdFrom } from '../../workspace/prdFile';
import { type StoryView, workState } from '../present/stories';
import type { FileChange } from '../protocol/results';
import {
  isInCheckout,
  isManaged,
  type ManagedPaths,
  managedPathsOf,
  worklogPath,
} from '../session/managedPaths';
import type { ProjectContext } from '../store/journal';
import { findStory, type ProjectStory, type StoryName } from './findStory';

export async function pathsOf({ project, file }: ProjectStory): Promise<ManagedPaths> {
  return managedPathsOf(project, file, await findPrds(project));
}

/** The files in a story's commit that are records of it, and not its code. */
export function recordsOf(paths: ManagedPaths, { story }: StoryView): string[] {
  return [paths.prd, paths.progress, worklogPath(paths, story.id)].filter(isInCheckout);
}

/** The story's own changes that the user's branch has, oldest first. They are as Ralph made them, without what a squash has added. */
export async function landedWork({ journal }: ProjectContext, target: ProjectStory): Promise<Range[]> {
  const { record, ref } = target.view;
  const landed = record?.landed ?? [];
  const found = await Promise.all(landed.map(({ work }) => resolveCommit(target.project.root, work.to)));
  if (landed.length === 0 || !found.every(Boolean)) return workByTrailer(target);
  return landed
    .filter(({ commit }) => journal.placeOf(ref.prd, commit).is === 'here')
    .map(({ work }) => work);
}

/** In another clone. An ID may have been used before, so the PRD of the time must agree. */
async function workByTrailer({
  project: { root },
  file,
  view: { story, ref },
}: ProjectStory): Promise<Range[]> {
  const trailer = `^Ralph-Story: ${oneLine(story.id).replace(/[.*[\\^$]/g, '\\$&')}$`;
  const log = await unlessRefused(
    git(root, ['log', '-20', '-z', '-i', '--format=%H%n%B', `--grep=${trailer}`]),
  );
  const storyAt = async (revision: string): Promise<Story | undefined> =>
    findAgain(story, prdFrom(ref.prd, (await fileAt(root, revision, ref.prd)) ?? '', file.prd.options));
  const work: Range[] = [];
  let isBeforeTick = false;
  for (const entry of nulSplit(log ?? '')) {
    const [id = ''] = entry.split('\n', 1);
    const then = await storyAt(id);
    const range = { from: `${id}^`, to: id };
    if (then?.title !== story.title || (await changesIn(root, range)).length === 0) continue;
    // An older commit that ticked the story belongs to a build that was reverted.
    if (then.done && isBeforeTick) break;
    if (await holdsOtherStories(root, entry, range, ref.prd, file.prd.options))
      throw new RalphError(
        `The commit ${id.slice(0, 7)} holds other work besides ${story.id}, as after a squash, and Ralph has no record here of which lines are the story's own. Change them by hand.`,
      );
    work.unshift(range);
    isBeforeTick ||= !(await storyAt(range.from))?.done;
  }
  return work;
}

async function holdsOtherStories(
  root: string,
  message: string,
  { from, to }: Range,
  path: string,
  options: Prd['options'],
): Promise<boolean> {
  const [before = 0, after = 0] = await Promise.all(
    [from, to].map(async (revision) =>
      countTicked(prdFrom(path, (await fileAt(root, revision, path)) ?? '', options)),
    ),
  );
  const [stories = 0, runs = 0] = [/^\s*ralph-story:/gim, /^\s*ralph-run:/gim].map(
    (name) => message.match(name)?.length,
  );
  return runs > 1 || after - before > stories;
}

/** Kept work where there is some to look at, else what has landed. */
async function shownWork(target: ProjectStory): Promise<Range[]> {
  const { record, story } = target.view;
  const kept = workState(target.view) !== 'done' && record?.awaits !== 'commit' && record?.kept;
  const work = kept
    ? [kept]
    : record?.landed.length
      ? record.landed.map((each) => each.work)
      : await workByTrailer(target);
  if (work.length === 0) throw new RalphError(`Ralph has no changes on record for ${story.id}.`);
  return work;
}

/** Each changed file once, from before the first change to it until after the last. */
export async function changedFiles(context: ProjectContext, name: StoryName): Promise<FileChange[]> {
  const target = findStory(context, name);
  const paths = await pathsOf(target);
  const records = recordsOf(paths, target.view);
  const files = new Map<string, FileChange>();
  for (const { from, to } of await shownWork(target)) {
    for (const { path, kind } of await changesIn(target.project.root, { from, to })) {
      const first = files.get(path);
      if (!isManaged(paths, path) && !records.includes(path))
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

/** A patch for each piece of the story's work, without Ralph's own records. */
export async function streamStoryPatch(
  context: ProjectContext,
  name: StoryName,
  onOutput: (bytes: Buffer) => void,
): Promise<void> {
  const target = findStory(context, name);
  const except = recordsOf(await pathsOf(target), target.view);
  for (const work of await shownWork(target))
    await streamPatch(context.project.root, work, except, (bytes) => {
      onOutput(bytes);
    });
}

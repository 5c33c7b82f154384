import { getNodeValue } from 'jsonc-parser';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { RalphError } from '../base/errors';
import { count, listed, oneLine, shorten } from '../base/text';
import { toJson } from '../prd/convert';
import { findAgain, freeIds, isRoutine, isSameStory } from '../prd/ids';
import { appendItems } from '../prd/json/edit';
import { proofIn } from '../prd/json/tick';
import { errorsIn } from '../prd/lint';
import type { Prd, Story } from '../prd/model';
import { countTicked, isPending } from '../prd/model';
import { reparse } from '../prd/parse';
import { openWorkIn } from '../prd/readable';
import { applyEdits } from '../prd/text';
import { bareWord } from '../prd/vocabulary';
import { tickEdits } from '../prd/write';
import { hasPendingStories } from '../workspace/discover';
import { relativePath, writeBytes, writeText } from '../workspace/files';
import { holdsStories } from '../workspace/locations';
import { featureName, type PrdFile, prdFrom, readPrd } from '../workspace/prdFile';
import { invalidPrdError } from '../workspace/problems';
import { newProgress, progressPathFor } from '../workspace/progress';
import type { Project } from '../workspace/project';
import { assertNotRunning, copyToArchive } from './archive';

export interface Conversion {
  from: string;
  to: PrdFile;
  /** The JSON that stands there now. */
  old?: PrdFile;
  isSameFeature: boolean;
  /** The stories that only the old JSON has, and that the new one keeps. */
  kept: string[];
  /** How many lines look like open work, and are in no story. */
  openLines: number;
}

/** Writes nothing, and fails unless every file can be converted. */
export function planConversions(project: Project, files: readonly PrdFile[]): Conversion[] {
  const plans = files.map((file) => {
    assertConvertible(project, file);
    const name = featureName(file);
    const path = join(project.folder, files.length > 1 ? `tasks/prd-${name}.json` : 'prd.json');
    return conversionOf(file, prdFrom(path, toJson(file.prd, name)), path, replaced(project, path));
  });
  const clash = plans.find(({ to }, index) => plans.findIndex((other) => other.to.path === to.path) < index);
  if (clash) {
    throw new RalphError(
      `Two of these PRDs would become ${relativePath(project.root, clash.to.path)}. Rename one.`,
    );
  }
  return plans;
}

/** The JSON holds the state, so converting its source again undoes no finished work, and drops no added story. */
function conversionOf(source: PrdFile, fresh: Prd, path: string, old: PrdFile | undefined): Conversion {
  const [from, openLines] = [source.path, openWorkIn(source.prd).length];
  if (!old) return { from, to: { path, prd: fresh }, isSameFeature: false, kept: [], openLines };
  const titles = new Set(fresh.stories.map(({ title }) => bareWord(title)));
  const shared = old.prd.stories.filter(({ title }) => titles.has(bareWord(title))).length;
  const isTwin = shared > (old.prd.branch?.value === fresh.branch?.value ? 0 : fresh.stories.length / 2);
  const isGone = (story: Story): boolean => {
    const sameId = findAgain(story, fresh);
    return (
      !titles.has(bareWord(story.title)) && (!sameId || (isPending(story) && !isSameStory(story, sameId)))
    );
  };
  const kept = isTwin ? old.prd.stories.filter(isGone) : [];

  // By what a story says, since a list without IDs is numbered anew.
  const built = new Set(isTwin ? old.prd.stories.filter(({ done }) => done) : []);
  const ticks = fresh.stories.flatMap((story) => {
    const same = [findAgain(story, old.prd), ...built].find(
      (each) => each && built.has(each) && asksNoMore(each, story),
    );
    return same && built.delete(same) && !story.done ? tickEdits(fresh, story, proofIn(same)) : [];
  });
  const nextId = freeIds({ ...fresh, stories: [...old.prd.stories, ...fresh.stories] });
  const ids = kept.map((story) => (findAgain(story, fresh) ? nextId() : story.id));
  const values = kept.map(({ source: own }, index) => ({
    ...(own.kind === 'json' && (getNodeValue(own.node) as object)),
    id: ids[index],
  }));
  const added = fresh.json?.list && kept.length > 0 ? [appendItems(fresh.text, fresh.json.list, values)] : [];
  const prd = reparse(fresh, applyEdits(fresh.text, [...ticks, ...added]));
  return { from, to: { path, prd }, old, isSameFeature: isTwin, kept: ids, openLines };
}

/** A tick carries over only to a story that asks for nothing but what was built. */
function asksNoMore(built: Story, story: Story): boolean {
  const met = new Set(built.criteria.map(({ text }) => bareWord(text)));
  return (
    bareWord(built.title) === bareWord(story.title) &&
    bareWord(built.description).includes(bareWord(story.description)) &&
    story.criteria.every(({ text }) => met.has(bareWord(text)) || isRoutine(text))
  );
}

/** What to ask first, where the conversion would put unfinished work of another feature away. */
export function questionBefore({ root }: Project, { old, isSameFeature }: Conversion): string | undefined {
  if (!old || isSameFeature || !hasPendingStories(old)) return undefined;
  const { title, stories } = old.prd;
  return `${relativePath(root, old.path)} holds ${title ? `"${shorten(oneLine(title), 60)}"` : 'other stories'}, with ${countTicked(old.prd)} of ${stories.length} done. Archive and replace it?`;
}

function assertConvertible(project: Project, { path, prd }: PrdFile): void {
  const name = relativePath(project.root, path);
  if (prd.format !== 'markdown')
    throw new RalphError(
      `${name} is ${prd.format === 'json' ? 'JSON already' : 'YAML'}. Name a Markdown PRD.`,
    );
  const errors = errorsIn(prd, { severities: { 'id-missing': 'off' } });
  if (errors.length > 0) throw invalidPrdError(name, prd, errors);
}

function replaced(project: Project, path: string): PrdFile | undefined {
  if (!existsSync(path)) return undefined;
  assertNotRunning(project, path);
  const prd = readPrd(path);
  if (holdsStories(prd) || prd.json?.list || prd.text.trim() === '') return { path, prd };
  throw new RalphError(
    `${relativePath(project.root, path)} exists and is not a PRD. Move it out of the way.`,
  );
}

/** The Markdown stays as it is. Returns what to tell the user. */
export function writeConversion(
  project: Project,
  { from, to, old, isSameFeature, kept, openLines }: Conversion,
  allPrds: readonly PrdFile[],
): string[] {
  const progress = progressPathFor(old ?? to, allPrds);
  const archive = old && old.prd.text !== to.prd.text ? copyToArchive(project, old, progress) : undefined;
  writeBytes(to.path, Buffer.from(to.prd.text));
  if (archive && !isSameFeature && existsSync(progress)) writeText(progress, newProgress(to.prd.title));

  const nameOf = (path: string): string => relativePath(project.folder, path);
  return [
    archive && `The earlier ${nameOf(to.path)} is kept in ${nameOf(archive)}`,
    `Converted ${nameOf(from)} to ${nameOf(to.path)}: ${count(to.prd.stories.length, 'story', 'stories')}. That file is the PRD now.`,
    kept.length > 0 && `It keeps ${listed(kept)}, which the Markdown does not have.`,
    openLines > 0 &&
      `${count(openLines, 'line looks', 'lines look')} like open work in the Markdown, but became no story.`,
  ].filter((line) => typeof line === 'string');
}

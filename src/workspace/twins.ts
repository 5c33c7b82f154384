/** A Markdown PRD and the JSON that was converted from it are one PRD. */
import { dirname, resolve } from 'node:path';
import { fingerprint, PLAN_FIELDS, STORY_FIELDS } from '../prd/convert/facts';
import { bareWord } from '../prd/vocabulary';
import { relativePath } from './files';
import type { PrdFile } from './prdFile';
import type { Project } from './project';
import { existsSync } from 'node:fs';
import { isRoutine } from '../prd/ids';
import type { Prd } from '../prd/model';

/** The Markdown that a JSON PRD says it was converted from. */
export function sourcePathOf({ path, prd }: PrdFile): string | undefined {
  return prd.convertedFrom && resolve(dirname(path), prd.convertedFrom.file);
}

/** The next feature may have been written into the same file. */
function isStillSource(markdown: Prd, { convertedFrom: record }: Prd): boolean {
  const titles = new Set(record?.stories.flatMap(({ facts }) => facts));
  const kept = markdown.stories.filter(({ title }) =>
    titles.has(fingerprint(STORY_FIELDS.title, title)),
  ).length;
  const hasItsTitle = record?.facts.includes(fingerprint(PLAN_FIELDS.title, markdown.title ?? '')) === true;
  return (
    kept > (hasItsTitle ? 0 : Math.min(markdown.stories.length, record?.stories.length ?? 0) / 2) ||
    (hasItsTitle &&
      markdown.stories.some((story) =>
        story.criteria.some(
          ({ text }) => !isRoutine(text) && titles.has(fingerprint(STORY_FIELDS.criteria, text)),
        ),
      ))
  );
}

/** The JSON PRD that was converted from this Markdown one, and so holds the real state of its stories. */
export function jsonTwinOf({ prd, path }: PrdFile, files: readonly PrdFile[]): PrdFile | undefined {
  if (
    prd.format !== 'markdown' ||
    prd.stories.length === 0 ||
    files.every((other) => other.prd.dialect !== 'json')
  )
    return undefined;
  const titles = new Set(prd.stories.map((story) => bareWord(story.title)));
  const twins = files.filter((other) => {
    if (other.prd.dialect !== 'json' || other.prd.workflow) return false;
    const source = sourcePathOf(other);
    if (source === path) return isStillSource(prd, other.prd);
    if (source && existsSync(source)) return false;
    // Converting by hand or by model rewords a few titles, and splits a few stories.
    const shared = other.prd.stories.filter((story) => titles.has(bareWord(story.title))).length;
    const hasOnlyGrown = shared >= prd.stories.length && other.prd.title === prd.title;
    return hasOnlyGrown || shared > Math.max(prd.stories.length, other.prd.stories.length) / 2;
  });
  return twins.find((twin) => dirname(twin.path) === dirname(path)) ?? twins[0];
}

/** The file that is the PRD: every command that changes stories or their state goes to this one. */
export function homeOf(file: PrdFile, files: readonly PrdFile[]): PrdFile {
  return jsonTwinOf(file, files) ?? file;
}

/** The Markdown that this JSON PRD was converted from. */
export function sourcesOf(file: PrdFile, files: readonly PrdFile[]): PrdFile[] {
  return files.filter((other) => jsonTwinOf(other, files)?.path === file.path);
}

export function homeNews({ folder }: Project, file: PrdFile, home: PrdFile): string {
  return `${relativePath(folder, file.path)} was converted, so ${relativePath(folder, home.path)} is the PRD now.`;
}

export function twinNameOf(project: Project, file: PrdFile, files: readonly PrdFile[]): string | undefined {
  const twin = jsonTwinOf(file, files);
  return twin && relativePath(project.folder, twin.path);
}

export function withoutTwins(files: readonly PrdFile[]): PrdFile[] {
  return files.filter((file) => !jsonTwinOf(file, files));
}

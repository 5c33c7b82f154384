import { existsSync } from 'node:fs';
import { dirname, basename, join } from 'node:path';
import { RalphError } from '../base/errors';
import { count, oneLine, shorten } from '../base/text';
import { convert } from '../prd/convert/merge';
import type { Conflict } from '../prd/convert/mergeFields';
import { errorsIn } from '../prd/lint';
import { countTicked } from '../prd/model';
import { isUnreadable, openWorkIn } from '../prd/readable';
import { bareWord } from '../prd/vocabulary';
import { hasPendingStories } from '../workspace/discover';
import { readText, relativePath, writeBytes, writeText } from '../workspace/files';
import { holdsStories } from '../workspace/locations';
import { featureName, type PrdFile, readPrd } from '../workspace/prdFile';
import { invalidPrdError } from '../workspace/problems';
import { newProgress, progressPathFor } from '../workspace/progress';
import type { Project } from '../workspace/project';
import { assertNotRunning, copyToArchive } from './archive';
import { branchOf } from '../prd/convert/toJson';
import { sourcePathOf, jsonTwinOf } from '../workspace/twins';
import { assertCurrent } from './proposal';

export interface Conversion {
  from: PrdFile;
  to: PrdFile;
  /** The JSON that stands there now. */
  old?: PrdFile;
  isSameFeature: boolean;
  /** What has changed on both sides and has no answer. There the JSON stays as it is. */
  conflicts: Conflict[];
  /** How many lines look like open work, and are in no story. */
  openLines: number;
}

/** Writes nothing, and fails unless every file can be converted. */
export function planConversions(
  project: Project,
  files: readonly PrdFile[],
  allPrds: readonly PrdFile[],
): Conversion[] {
  const plans = files.map((file) => {
    assertConvertible(project, file);
    const usual = join(project.folder, files.length > 1 ? `tasks/prd-${featureName(file)}.json` : 'prd.json');
    const path = allPrds.find((other) => sourcePathOf(other) === file.path)?.path ?? usual;
    return conversionOf(file, path, replaced(project, path), new Map());
  });
  const clash = plans.find(({ to }, index) => plans.findIndex((other) => other.to.path === to.path) < index);
  if (clash) {
    throw new RalphError(
      `Two of these PRDs would become ${relativePath(project.root, clash.to.path)}. Rename one.`,
    );
  }
  return plans;
}

export const SIDES = [
  { side: 'json', label: 'Keep the JSON' },
  { side: 'markdown', label: 'Take the Markdown' },
] as const;

export type Side = (typeof SIDES)[number]['side'];

function conversionOf(
  from: PrdFile,
  path: string,
  old: PrdFile | undefined,
  answers: ReadonlyMap<string, Side>,
): Conversion {
  const isSameFeature = old !== undefined && isConversionOf(old, from);
  const source = { prd: from.prd, file: relativePath(dirname(path), from.path), name: featureName(from) };
  const conflicts: Conflict[] = [];
  const prd = convert(source, isSameFeature ? old.prd : undefined, (conflict) => {
    if (!answers.has(conflict.key)) conflicts.push(conflict);
    return answers.get(conflict.key);
  });
  const [error] = errorsIn(prd);
  if (error && isSameFeature && errorsIn(old.prd).length === 0)
    throw new RalphError(
      `${basename(from.path)} and ${basename(path)} do not fit together, so nothing was changed. ${error.message}`,
    );
  return { from, to: { path, prd }, old, isSameFeature, conflicts, openLines: openWorkIn(from.prd).length };
}

function isConversionOf(json: PrdFile, markdown: PrdFile): boolean {
  const titles = new Set(markdown.prd.stories.map(({ title }) => bareWord(title)));
  const isOnItsBranch = json.prd.branch?.value === branchOf(markdown.prd, featureName(markdown));
  return (
    jsonTwinOf(markdown, [json]) !== undefined ||
    (isOnItsBranch && json.prd.stories.some(({ title }) => titles.has(bareWord(title))))
  );
}

/** Asks about each conflict. One that gets no answer stays open. */
export async function settleConflicts(
  conversion: Conversion,
  ask: (message: string) => PromiseLike<Side | undefined>,
): Promise<Conversion> {
  const answers = new Map<string, Side>();
  for (const { key, message } of conversion.conflicts) {
    const side = await ask(message);
    if (side) answers.set(key, side);
  }
  return answers.size > 0
    ? conversionOf(conversion.from, conversion.to.path, conversion.old, answers)
    : conversion;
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
  if (holdsStories(prd) && isUnreadable(prd))
    throw invalidPrdError(relativePath(project.root, path), prd, errorsIn(prd));
  if (holdsStories(prd) || prd.json?.list || prd.text.trim() === '') return { path, prd };
  throw new RalphError(
    `${relativePath(project.root, path)} exists and is not a PRD. Move it out of the way.`,
  );
}

/** The Markdown stays as it is. Returns what to tell the user. */
export function writeConversion(
  project: Project,
  { from, to, old, isSameFeature, conflicts, openLines }: Conversion,
  allPrds: readonly PrdFile[],
): string[] {
  assertCurrent({ path: to.path, before: old?.prd.text, edits: [] }, readText(to.path));
  const progress = progressPathFor(old ?? to, allPrds);
  const archive = old && old.prd.text !== to.prd.text ? copyToArchive(project, old, progress) : undefined;
  if (isSameFeature) writeText(to.path, to.prd.text);
  else writeBytes(to.path, Buffer.from(to.prd.text));
  if (archive && !isSameFeature && existsSync(progress)) writeText(progress, newProgress(to.prd.title));

  const nameOf = (path: string): string => relativePath(project.folder, path);
  return [
    archive && `The earlier ${nameOf(to.path)} is kept in ${nameOf(archive)}`,
    `Converted ${nameOf(from.path)} to ${nameOf(to.path)}: ${count(to.prd.stories.length, 'story', 'stories')}. That file is the PRD now.`,
    ...conflicts.map(
      ({ message }) =>
        `${message} The JSON's side stays for now. Convert again in a terminal or in VS Code to choose.`,
    ),
    openLines > 0 &&
      `${count(openLines, 'line looks', 'lines look')} like open work in the Markdown, but became no story.`,
  ].filter((line) => typeof line === 'string');
}

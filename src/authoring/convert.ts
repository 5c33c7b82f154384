import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { RalphError } from '../base/errors';
import { toJson } from '../prd/convert';
import { errorsIn } from '../prd/lint';
import { withTicksOf } from '../prd/write';
import { relativePath, writeBytes, writeText } from '../workspace/files';
import { holdsStories } from '../workspace/locations';
import { featureName, type PrdFile, prdFrom, readPrd } from '../workspace/prdFile';
import { invalidPrdError } from '../workspace/problems';
import { newProgress, progressPathFor } from '../workspace/progress';
import type { Project } from '../workspace/project';
import { assertNotRunning, copyToArchive } from './archive';

export interface Converted {
  from: string;
  to: PrdFile;
  /** The folder that holds the JSON which stood there before. */
  archive?: string;
}

/** Writes nothing unless every file can be converted. The Markdown stays as it is. */
export function convertPrds(
  project: Project,
  files: readonly PrdFile[],
  allPrds: readonly PrdFile[],
): Converted[] {
  const plans = files.map((file) => {
    assertConvertible(project, file);
    const name = featureName(file);
    const path = join(project.folder, files.length > 1 ? `tasks/prd-${name}.json` : 'prd.json');
    return {
      from: file.path,
      to: { path, prd: prdFrom(path, toJson(file.prd, name)) },
      old: replaced(project, path),
    };
  });
  const clash = plans.find(({ to }, index) => plans.findIndex((other) => other.to.path === to.path) < index);
  if (clash) {
    throw new RalphError(
      `Two of these PRDs would become ${relativePath(project.root, clash.to.path)}. Rename one.`,
    );
  }
  return plans.map(({ from, to, old }) => ({ from, ...write(project, to, old, allPrds) }));
}

function assertConvertible(project: Project, { path, prd }: PrdFile): void {
  const name = relativePath(project.root, path);
  if (prd.dialect === 'json') throw new RalphError(`${name} is JSON already. Name a Markdown PRD.`);
  const errors = errorsIn(prd, { severities: { 'id-missing': 'off' } });
  if (errors.length > 0) throw invalidPrdError(name, prd, errors);
}

function replaced(project: Project, path: string): PrdFile | undefined {
  if (!existsSync(path)) return undefined;
  assertNotRunning(project, path);
  const prd = readPrd(path);
  if (holdsStories(prd) || prd.json?.list || prd.text.trim() === '') return { path, prd };
  throw new RalphError(`${relativePath(project.root, path)} exists and is no PRD. Move it out of the way.`);
}

function write(
  project: Project,
  to: PrdFile,
  old: PrdFile | undefined,
  allPrds: readonly PrdFile[],
): Omit<Converted, 'from'> {
  const isSameFeature = old?.prd.branch?.value === to.prd.branch?.value;
  // The JSON holds the state, so converting its source again must not undo finished work.
  const text = old && isSameFeature ? withTicksOf(to.prd, old.prd) : to.prd.text;
  const progress = progressPathFor(old ?? to, allPrds);
  const archive = old && old.prd.text !== text ? copyToArchive(project, old, progress) : undefined;
  writeBytes(to.path, Buffer.from(text));
  if (archive && !isSameFeature && existsSync(progress)) writeText(progress, newProgress(to.prd.title));
  return { to: { path: to.path, prd: prdFrom(to.path, text) }, archive };
}

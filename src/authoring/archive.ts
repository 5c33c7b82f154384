import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { RalphError } from '../base/errors';
import { kebabCase, numbered } from '../base/text';
import { today } from '../base/time';
import { openProject } from '../engine';
import { freePath, readBytes, relativePath, writeBytes } from '../workspace/files';
import { featureName, type PrdFile } from '../workspace/prdFile';
import { progressPathFor } from '../workspace/progress';
import type { Project } from '../workspace/project';
import { sourcesOf } from '../workspace/twins';

export function assertNotRunning(project: Project, path: string): void {
  const ralph = openProject(project.folder);
  const name = relativePath(project.root, path);
  if (ralph.isLive && ralph.state.run?.start.prds.includes(name)) {
    throw new RalphError(`A run is working on ${name}. Wait for it, or stop it first.`);
  }
}

/** Copies a PRD and its progress file to a new folder of the archive, and returns that folder. */
export function copyToArchive(project: Project, file: PrdFile, progressPath: string): string {
  const claude = join(project.folder, '.claude');
  const feature = kebabCase(file.prd.branch?.value.replace(/^ralph\//, '') ?? '') || featureName(file);
  const base = join(existsSync(claude) ? claude : project.ralphDir, 'archive', `${today()}-${feature}`);
  const folder = freePath((number) => numbered(base, number));
  for (const path of [file.path, progressPath]) writeBytes(join(folder, basename(path)), readBytes(path));
  return folder;
}

/** Moves a PRD and its progress file to the archive, and returns their new folder. */
export function archivePrd(project: Project, file: PrdFile, allPrds: readonly PrdFile[]): string {
  assertNotRunning(project, file.path);
  if (file.prd.workflow)
    throw new RalphError(
      `${relativePath(project.root, file.path)} belongs to another workflow (${file.prd.workflow.name}). Archive it in that tool's own way.`,
    );
  const progress = progressPathFor(file, allPrds);
  const folder = copyToArchive(project, file, progress);
  // Left behind, the Markdown would have its finished stories pending again.
  for (const { path } of sourcesOf(file, allPrds)) {
    writeBytes(
      freePath((number) => join(folder, numbered(basename(path), number))),
      readBytes(path),
    );
    writeBytes(path, undefined);
  }
  const isShared = allPrds.some(
    (other) =>
      other.path !== file.path &&
      other.prd.dialect === 'json' &&
      progressPathFor(other, allPrds) === progress,
  );
  for (const path of isShared ? [file.path] : [file.path, progress]) writeBytes(path, undefined);
  return folder;
}

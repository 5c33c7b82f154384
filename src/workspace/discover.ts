import { type Dirent, existsSync, readdirSync } from 'node:fs';
import { join, sep } from 'node:path';
import { unlessSystemError } from '../base/errors';
import { isPending } from '../prd/model';
import type { Tracker } from '../prd/workflows/trackers';
import { TRACKERS } from '../prd/workflows/trackers';
import { isInside, relativePath } from './files';
import { isTemplate } from './init';
import { holdsStories, isLeftOutFolder, isPrdAt, type Location, locationOf } from './locations';
import { type PrdFile, readPrdIfPossible } from './prdFile';
import type { Project } from './project';
import { withoutTwins } from './twins';

const DEEPEST = 8;
const FOLDERS_PER_TURN = 100;

/** A file's path as the locations name it: from the project, with `.ralph/` for what stands in its place. */
export function locationName(project: Project, path: string): string {
  const isRalphs = project.ralphDir !== project.folder && isInside(project.ralphDir, path);
  return isRalphs ? `.ralph/${relativePath(project.ralphDir, path)}` : relativePath(project.folder, path);
}

export interface Found {
  prds: PrdFile[];
  /** Those of other workflows. */
  taskLists: PrdFile[];
}

/** The files that a command takes when none is named: the PRDs, or the task lists where no PRD has stories. */
export function defaultPrds({ prds, taskLists }: Found): PrdFile[] {
  return taskLists.length === 0 || prds.some(({ prd }) => holdsStories(prd) && !isTemplate(prd.text))
    ? prds
    : taskLists;
}

export async function findPrds(project: Project): Promise<PrdFile[]> {
  return defaultPrds(await findAll(project));
}

/** The tools in this project whose tasks Ralph cannot run. */
export function trackersIn({ folder }: Project): Tracker[] {
  return TRACKERS.filter((tracker) => existsSync(join(folder, tracker.folder)));
}

/** The usual places come first. Hidden and git-ignored folders are searched too. */
export async function findAll(
  project: Project,
  isExtra: (path: string) => boolean = () => false,
): Promise<Found> {
  const folders = isInside(project.folder, project.ralphDir)
    ? [project.folder]
    : [project.folder, project.ralphDir];
  const paths = (await Promise.all(folders.map(documentsIn))).flat();
  const candidates = [...new Set(paths)].flatMap((path) => {
    const name = locationName(project, path);
    // With RALPH_ROOT set, the real .ralph/ is somebody else's.
    if (name.startsWith('.ralph/') && !isInside(project.ralphDir, path)) return [];
    const location = locationOf(name, isExtra);
    return location === 'excluded' || location === 'elsewhere' ? [] : { path, location };
  });
  const at = (wanted: Location): PrdFile[] =>
    candidates
      .filter(({ location }) => location === wanted)
      .sort((a, b) => a.path.localeCompare(b.path, 'en', { numeric: true }))
      .flatMap(({ path }) => readPrdIfPossible(path) ?? [])
      .filter(({ prd }) => isPrdAt(wanted, prd));
  return { prds: [...at('usual'), ...at('named')], taskLists: at('task-list') };
}

/** It yields now and then, so that a large project does not freeze the editor. */
async function documentsIn(top: string): Promise<string[]> {
  const documents: string[] = [];
  const folders = [{ path: top, depth: 0 }];
  for (const [index, { path, depth }] of folders.entries()) {
    if (index % FOLDERS_PER_TURN === FOLDERS_PER_TURN - 1) await new Promise(setImmediate);
    const entries = entriesOf(path);
    // Another repository or worktree has its own PRDs, and a build cache has none.
    if (depth > 0 && entries.some(({ name }) => name === '.git' || name === 'CACHEDIR.TAG')) continue;
    const prefix = join(path, sep);
    for (const entry of entries) {
      const { name } = entry;
      if (!entry.isDirectory()) {
        if (/\.(?:md|jsonc?|ya?ml)$/i.test(name)) documents.push(prefix + name);
      } else if (depth < DEEPEST && !isLeftOutFolder(name))
        folders.push({ path: prefix + name, depth: depth + 1 });
    }
  }
  return documents;
}

function entriesOf(folder: string): Dirent[] {
  return unlessSystemError(() => readdirSync(folder, { withFileTypes: true })) ?? [];
}

export function hasPendingStories({ prd }: PrdFile): boolean {
  return prd.stories.some(isPending);
}

/** The PRD that is meant when none is named: the sole one, else the only one with pending stories. */
export function obviousPrd(files: readonly PrdFile[]): PrdFile | undefined {
  const distinct = withoutTwins(files);
  const withStories = distinct.filter(({ prd }) => holdsStories(prd));
  return [distinct, withStories, distinct.filter(hasPendingStories)].find(
    (choices) => choices.length === 1,
  )?.[0];
}

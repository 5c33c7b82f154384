import { dirname, join, resolve } from 'node:path';
import type { ListChoices, Prd } from '../../prd/model';
import { DRAFT_SUFFIX, relativePath } from '../../workspace/files';
import type { PrdFile } from '../../workspace/prdFile';
import { prdFrom } from '../../workspace/prdFile';
import { progressPathFor } from '../../workspace/progress';
import type { Project } from '../../workspace/project';

/** The files that Ralph manages, which are never a story's work. Each path starts at the top of a checkout. */
export interface ManagedPaths {
  prd: string;
  progress: string;
  ralphDir: string;
  /** The project's other PRDs and their progress files. */
  others: string[];
  /** The project's folder. */
  folder: string;
  /** How the PRD is read. */
  choices?: ListChoices;
}

export function managedPathsOf(project: Project, file: PrdFile, allPrds: readonly PrdFile[]): ManagedPaths {
  const name = (path: string): string => relativePath(project.root, path);
  const others = allPrds.filter(({ path }) => path !== file.path);
  return {
    prd: name(file.path),
    progress: name(progressPathFor(file, allPrds)),
    ralphDir: name(project.ralphDir),
    others: others.flatMap((other) => [other.path, progressPathFor(other, allPrds)]).map(name),
    folder: name(project.folder),
    choices: { tag: file.prd.options.tag, optional: file.prd.options.optional },
  };
}

/** A version of the PRD, with the tag and the tasks that the run has chosen. */
export function prdOf(
  { prd, choices }: Pick<ManagedPaths, 'prd' | 'choices'>,
  content: Buffer | string = '',
): Prd {
  return prdFrom(prd, content, choices);
}

/** The config, a prompt or a hook. A change to one is work, but work that needs a second look. */
export function isSetting({ ralphDir }: ManagedPaths, path: string): boolean {
  return (
    path === `${ralphDir}/config.json` ||
    ['prompts', 'hooks'].some((folder) => path.startsWith(`${ralphDir}/${folder}/`))
  );
}

export function isManaged(paths: ManagedPaths, path: string): boolean {
  if (path === paths.prd || path === paths.progress || paths.others.includes(path)) return true;
  if (path.endsWith(DRAFT_SUFFIX)) return true;
  return path === ompStatePath(paths) || (path.startsWith(`${paths.ralphDir}/`) && !isSetting(paths, path));
}

/** The PRD and its progress file, where the checkout holds them. */
export function recordPaths({ prd, progress }: Pick<ManagedPaths, 'prd' | 'progress'>): string[] {
  return [prd, progress].filter(isInCheckout);
}

export function isOmp({ prd }: Pick<ManagedPaths, 'prd'>): boolean {
  return /(?:^|\/)\.omp\/prd\.json$/i.test(prd);
}

export function ompStatePath(paths: Pick<ManagedPaths, 'prd'>): string | undefined {
  return isOmp(paths) ? `${dirname(paths.prd)}/state/ralph-progress.json` : undefined;
}

/** A PRD that is named on the command line may be anywhere. */
export function isInCheckout(path: string): boolean {
  return !path.startsWith('../') && resolve(path) !== join(path);
}

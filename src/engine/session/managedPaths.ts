import { dirname, join, posix, resolve } from 'node:path';
import * as z from 'zod/mini';
import { safeName } from '../../base/text';
import type { Prd } from '../../prd/model';
import { DRAFT_SUFFIX, relativePath } from '../../workspace/files';
import { type PrdFile, prdFrom } from '../../workspace/prdFile';
import { progressPathFor } from '../../workspace/progress';
import type { Project } from '../../workspace/project';

const text = z.string();

export const managedPathsSchema = z.object({
  prd: text,
  progress: text,
  ralphDir: text,
  /** The project's other PRDs and their progress files. */
  others: z.array(text),
  /** The project's folder. */
  folder: text,
  /** How the PRD is read. */
  choices: z.optional(z.object({ tag: z.optional(text), optional: z.optional(z.boolean()) })),
});

/** The files that Ralph manages, which are never a story's work. Each path starts at the top of a checkout. */
export type ManagedPaths = z.output<typeof managedPathsSchema>;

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

export function worklogPath({ folder }: ManagedPaths, storyId: string): string {
  return posix.join(folder, 'worklogs', `${safeName(storyId)}.md`);
}

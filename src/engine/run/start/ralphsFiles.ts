import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { relativePath } from '../../../workspace/files';
import { isNamedLikePrd } from '../../../workspace/locations';
import type { PrdFile } from '../../../workspace/prdFile';
import type { Project } from '../../../workspace/project';
import { locateSpec } from '../../../workspace/specs';
import { isManaged, isSetting, managedPathsOf } from '../../session/managedPaths';

export function ralphsMatcher(
  project: Project,
  files: PrdFile[],
  allPrds: PrdFile[],
): (path: string) => boolean {
  // Archiving moves a PRD and its progress file, and leaves the commit to the user.
  const isArchived = (path: string): boolean =>
    /(?:^|\/)\.claude\/archive\//.test(path) ||
    ((isNamedLikePrd(path) || /(?:^|\/)(?:prd-)?progress[^/]*\.txt$/.test(path)) &&
      !existsSync(join(project.root, path)));
  const first = files[0] ?? allPrds[0];
  if (!first)
    return (path) => path.startsWith(`${relativePath(project.root, project.ralphDir)}/`) || isArchived(path);
  const paths = managedPathsOf(project, first, allPrds);
  const specs = files.flatMap(({ path, prd }) =>
    prd.stories.flatMap(({ specFile }) =>
      specFile ? relativePath(project.root, locateSpec(project, path, specFile.value).path) : [],
    ),
  );
  // Planning tools leave their files uncommitted.
  const companions = files.flatMap(({ path, prd: { workflow } }) =>
    [...(workflow?.companions ?? []), ...(workflow?.ownFiles ?? [])].map(
      (name) => `${relativePath(project.root, resolve(dirname(path), name))}/`,
    ),
  );
  return (path) =>
    companions.some((companion) => `${path}/`.startsWith(companion)) ||
    isManaged(paths, path) ||
    isSetting(paths, path) ||
    specs.includes(path) ||
    isArchived(path);
}

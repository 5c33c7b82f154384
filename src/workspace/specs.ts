import { statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { isInside, realPath } from './files';
import type { Project } from './project';

export interface SpecLocation {
  path: string;
  state: 'found' | 'missing' | 'outside';
}

/**
 * Finds a file that a PRD names, from the project or from the PRD's folder. Its text goes to a model,
 * so a path that leaves the repository, also by a link, is refused.
 */
export function locateSpec(project: Project, prdPath: string, name: string): SpecLocation {
  const places = [project.folder, dirname(prdPath), project.root].map((base) =>
    resolve(base, name.replaceAll('\\', '/')),
  );
  const found = places.find(isFile);
  const path = found ?? places[0] ?? name;
  try {
    if (!isInside(project.root, realPath(path)) || /(?:^|[\\/])\.git[\\/]/i.test(name))
      return { path, state: 'outside' };
  } catch {
    return { path, state: 'missing' };
  }
  return { path, state: found ? 'found' : 'missing' };
}

function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

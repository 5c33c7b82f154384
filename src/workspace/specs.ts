import { statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { unlessSystemError } from '../base/errors';
import { isInside, realPath } from './files';
import { unescape } from 'node:querystring';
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
  // No file has a NUL in its name, and Node throws on one.
  if (name.includes('\0')) return { path: name, state: 'missing' };
  const places = [project.folder, dirname(prdPath), project.root].map((base) =>
    resolve(base, name.replaceAll('\\', '/')),
  );
  const found = places.find(isFile);
  const path = found ?? places[0] ?? name;
  const real = unlessSystemError(() => realPath(path));
  if (real && (!isInside(project.root, real) || /(?:^|[\\/])\.git[\\/]/i.test(name)))
    return { path, state: 'outside' };
  return { path, state: found ? 'found' : 'missing' };
}

function isFile(path: string): boolean {
  return unlessSystemError(() => statSync(path))?.isFile() ?? false;
}

const DOCUMENT =
  /(?<=^|[\s(<`"'])[\p{L}\w@.%][\p{L}\p{M}\w@./%-]*\.(?:mdx?|txt|rst|adoc|pdf|png|jpe?g|svg|html|ya?ml|json|csv|sql|proto|graphql)\b/gmu;

/** The repository's documents that this text of a PRD names. */
export function documentsIn(project: Project, prdPath: string, text: string): string[] {
  const places = [...new Set(text.match(DOCUMENT))]
    .slice(0, 100)
    .map((name) => locateSpec(project, prdPath, unescape(name)));
  return places.flatMap(({ state, path }) => (state === 'found' ? path : []));
}

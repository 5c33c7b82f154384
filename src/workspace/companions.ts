import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { isInside, realPath } from './files';
import type { PrdFile } from './prdFile';
import type { Project } from './project';

/** The files and folders that a task list's workflow keeps with it, as far as they exist. */
export function companionsOf({ root }: Project, { path, prd }: PrdFile): string[] {
  return (prd.workflow?.companions ?? [])
    .map((name) => resolve(dirname(path), name))
    .filter((each) => existsSync(each) && isInside(root, realPath(each)));
}

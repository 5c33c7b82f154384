/** The names under which Ralph keeps work that is on no branch. */
import { cpSync, lstatSync } from 'node:fs';
import { basename, join } from 'node:path';
import { numbered, safeName } from '../../base/text';
import { freePath } from '../../workspace/files';
import type { Journal } from './journal';

/** `kept` is a story's work, which the user can take up. `backup` is what Ralph has reset. `done` has landed. */
export function savedWorkName(kind: 'kept' | 'backup' | 'done', run: string, story: string): string {
  return `${kind}/${run}/${safeName(story)}`;
}

/** The refs below this one keep the commits that are being worked on from `git gc`. */
export function workRefsOf({ dir }: Journal): string {
  return `refs/ralph/work/${safeName(basename(dir))}`;
}

/** Copies files that git does not hold to a new folder, which stays until the user removes it. */
export function saveCopies(
  journal: Journal,
  run: string,
  story: string,
  files: ReadonlyMap<string, string>,
): string {
  const dir = freePath((number) => numbered(join(journal.dir, 'copies', run, safeName(story)), number));
  for (const [name, path] of files)
    cpSync(path, join(dir, name), { recursive: true, verbatimSymlinks: true, filter: isCopyable });
  return dir;
}

function isCopyable(path: string): boolean {
  const stats = lstatSync(path);
  return stats.isFile() || stats.isDirectory() || stats.isSymbolicLink();
}

import { statSync } from 'node:fs';
import { posix, resolve } from 'node:path';
import { safeName } from '../../base/text';
import type { ManagedPaths } from './managedPaths';

export function worklogPath({ folder }: ManagedPaths, storyId: string): string {
  return posix.join(folder, 'worklogs', `${safeName(storyId)}.md`);
}

/** A project asks for worklogs by having the folder. */
export function wantsWorklog(root: string, paths: ManagedPaths): boolean {
  return statSync(resolve(root, paths.folder, 'worklogs'), { throwIfNoEntry: false })?.isDirectory() === true;
}

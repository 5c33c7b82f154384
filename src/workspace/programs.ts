import { delimiter, dirname, resolve } from 'node:path';
import which from 'which';

/** On Windows, `which` would also take `git.js` in the current folder for git. */
export function findOnPath(program: string, path = process.env.PATH ?? ''): string | undefined {
  const found = which.sync(program, { nothrow: true, all: true, path, pathExt: '.COM;.EXE;.BAT;.CMD' }) ?? [];
  return /[\\/]/.test(program) ? found[0] : onlyFromPath(found, path)[0];
}

export function onlyFromPath(found: readonly string[], path: string): string[] {
  const spelled = (folder: string): string => resolve(folder.replaceAll('"', '')).toLowerCase();
  const folders = path.split(delimiter).filter(Boolean).map(spelled);
  return found.filter((file) => folders.includes(spelled(dirname(file))));
}

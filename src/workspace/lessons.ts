/** What the project's other PRDs have learned, archived ones included. */
import { resolve, dirname } from 'node:path';
import { statSync } from 'node:fs';
import { globSync } from 'tinyglobby';
import type { Project } from './project';
import { patternsIn } from './progress';
import { readText } from './files';

const NAME = '{progress,prd-progress,progress-*}.txt';
const USUAL_FOLDERS = ['.', 'tasks', 'scripts/ralph', 'docs/prds', 'plans', '.claude/archive/*'];

/** The oldest first. `own` is the progress file that is left out, and `prdPaths` are the project's PRDs. */
export function lessonsOfOtherPrds(
  { folder, ralphDir }: Project,
  own: string,
  prdPaths: readonly string[],
): string[] {
  const find = (cwd: string, folders: string[]): string[] =>
    globSync(
      folders.map((each) => `${each}/${NAME}`),
      { cwd, dot: true, absolute: true, caseSensitiveMatch: false },
    ).map((path) => resolve(path));
  const paths = [
    ...find(folder, USUAL_FOLDERS),
    ...find(ralphDir, ['.', '*', 'archive/*']),
    ...[...new Set(prdPaths.map(dirname))].flatMap((each) => find(each, ['.'])),
  ];
  return [...new Set(paths)]
    .filter((path) => path !== own)
    .map((path) => ({ path, time: statSync(path).mtimeMs }))
    .sort((a, b) => a.time - b.time)
    .flatMap(({ path }) => patternsIn(readText(path) ?? ''));
}

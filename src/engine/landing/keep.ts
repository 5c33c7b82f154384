/** Keeps work that has not landed. */
import { readdirSync } from 'node:fs';
import { join, sep } from 'node:path';
import { unlessMissing } from '../../base/errors';
import { listed } from '../../base/text';
import { keepUnder, type Range } from '../../git/history';
import { isFixture } from '../../git/status';
import { readWorkingFile, statOf } from '../../git/workingFiles';
import { relativePath } from '../../workspace/files';
import type { Kept } from '../protocol/values';
import type { Repository } from '../session/session';
import { type Journal, notice } from '../store/journal';
import { saveCopies, savedWorkName } from '../store/savedWork';
import { isClutter } from '../worktrees/lacking';
import type { Files } from '../worktrees/worktree';

const GENERATED =
  /(?:^|\/)(?:bower_components|vendor|Pods|\.?venv|\.yarn|\.gradle|\.terraform|dist|build|_build|out|obj|bin|cmake-build-[\w-]+|\.nuxt|\.output|\.svelte-kit|\.astro|\.nx|\.dart_tool|\.nyc_output|test-results|playwright-report|[\w.-]+\.egg-info)\//;
// A rule such as `logs/` or `build/` also catches source in a folder of that name.
const SOURCE_FOLDER = /(?:^|\/)src\/(?:logs?|te?mp|build|out|dist|target|bin|coverage|vendor)\//;

/** Whether somebody may have written this ignored file, and no tool could make it again. */
export function isWorthKeeping(path: string): boolean {
  const plain = path.replace(SOURCE_FOLDER, '/src/');
  return isFixture(path) || !(isClutter(plain) || GENERATED.test(plain));
}

export interface KeptStory {
  run: string;
  story: string;
  /** Where the files in `leftOut` are. */
  root: string;
}

/** Copies the files that git would not record, and says so. */
export function keepLeftOut(
  { journal }: Repository,
  { run, story, root }: KeptStory,
  leftOut: readonly string[],
): Kept['leftOut'] {
  const paths = leftOut.filter(
    (path) => (isWorthKeeping(path) && statOf(root, path)) || statOf(root, join(path, '.git')),
  );
  // In the user's own checkout they simply stay.
  if (paths.length === 0 || root === journal.checkout.root) return undefined;
  const dir = saveCopies(journal, run, story, new Map(paths.map((path) => [path, join(root, path)])));
  notice(
    { journal },
    `Git would not record ${listed(paths)}, written during ${story}. Ralph has saved a copy in ${dir}`,
  );
  return { dir: relativePath(journal.dir, dir), paths };
}

/** Undefined where there is no work. */
export async function keepWork(
  session: Repository,
  story: KeptStory,
  work: Range | undefined,
  leftOut: readonly string[],
): Promise<Kept | undefined> {
  const copies = keepLeftOut(session, story, leftOut);
  return (
    work && {
      ...work,
      leftOut: copies,
      ref: await keepUnder(session.project.root, savedWorkName('kept', story.run, story.story), work.to),
    }
  );
}

/** The copies of kept work's files that git would not record. */
export function leftOutOf({ dir }: Journal, kept: Kept | undefined): Files {
  const top = join(dir, kept?.leftOut?.dir ?? '');
  const paths = kept?.leftOut
    ? (unlessMissing(() => readdirSync(top, { recursive: true, encoding: 'utf8' })) ?? [])
    : [];
  return new Map(
    paths.flatMap((name) => {
      const path = name.split(sep).join('/');
      const bytes = !/(?:^|\/)\.git\//.test(path) && readWorkingFile(top, path);
      return bytes ? [[path, bytes] as const] : [];
    }),
  );
}

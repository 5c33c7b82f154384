/** What a story refers to reaches its worktrees, even if it is uncommitted or ignored. */
import { readdirSync } from 'node:fs';
import { join, posix, resolve, sep } from 'node:path';
import { pathMatcher } from '../../git/paths';
import { uncommittedPaths } from '../../git/status';
import { readWorkingFile, statOf } from '../../git/workingFiles';
import { MAX_BYTES } from '../../prd/limits';
import { companionsOf } from '../../workspace/companions';
import { relativePath } from '../../workspace/files';
import { documentsIn, locateSpec } from '../../workspace/specs';
import { isInCheckout, prdOf } from '../session/managedPaths';
import { type CheckPlace, checkPlace } from '../verify/checkPlace';
import type { Files } from '../worktrees/worktree';
import type { Slot } from '../worktrees/worktrees';
import type { PrdRun, Run } from './context';

// Other tools keep years of logs in .ralph/.
const MOST_FILES = 300;
const LOGS = /\.(?:log|jsonl)$|(?:^|\/)(?:runs|logs|archive)\//;

export interface References {
  forAgent: Files;
  /** Only the PRD, which is committed with the story, and Ralph's own folder. A fresh clone would lack the rest. */
  forChecks: Files;
}

export async function readReferences({ run, paths, prdFiles, target }: PrdRun<Run>): Promise<References> {
  const { project, settings } = run;
  const { root } = project;
  const [prdBytes, progress, { status, untracked }] = await Promise.all([
    prdFiles.prdBytes(target),
    prdFiles.progressBytes(target),
    run.worktrees.source.files(),
  ]);
  const isUntracked = pathMatcher(untracked);
  const isUncommitted = pathMatcher([...untracked, ...uncommittedPaths(status)]);
  const nameOf = (path: string): string => relativePath(root, path);
  const read = (names: readonly string[]): [string, Buffer][] =>
    names
      .filter(isInCheckout)
      .flatMap((name) => filesAt(root, name))
      .filter(isUncommitted)
      .flatMap((path) => {
        const bytes = readWorkingFile(root, path, MAX_BYTES);
        return bytes ? [[path, bytes] as [string, Buffer]] : [];
      });

  const forChecks = new Map([
    ...read([paths.ralphDir]).filter(([path]) => path !== paths.progress),
    [paths.prd, prdBytes] as const,
  ]);
  const forAgent = new Map(forChecks);
  if (untracked.length + status.staged.length + status.unstaged.length > 0) {
    const file = { path: resolve(root, paths.prd), prd: prdOf(paths, prdBytes) };
    const specs = file.prd.stories
      .flatMap(({ specFile }) => (specFile ? locateSpec(project, file.path, specFile.value) : []))
      .filter(({ state }) => state === 'found');
    const programs = [settings, settings.reviewer ?? {}, ...settings.fallback].flatMap(
      ({ agentCommand, acpCommand }) => (agentCommand ?? acpCommand)?.match(/[\w.@/-]+/g) ?? [],
    );
    // A tracked file that is only mentioned may well be the story's to change.
    const mentioned = [
      ...documentsIn(project, file.path, file.prd.text),
      ...programs.map((word) => resolve(project.folder, word)).filter((path) => statOf('', path)?.isFile()),
    ];
    const names = [
      ...paths.others,
      ...[...specs.map(({ path }) => path), ...companionsOf(project, file)].map(nameOf),
      ...mentioned.map(nameOf).filter(isUntracked),
    ];
    for (const [path, bytes] of read(names)) if (!forAgent.has(path)) forAgent.set(path, bytes);
  }
  if (progress) forAgent.set(paths.progress, progress);
  return { forAgent, forChecks };
}

/** A file, or those in a folder. */
function filesAt(root: string, path: string): string[] {
  if (!statOf(root, path)?.isDirectory()) return [path];
  const names = readdirSync(join(root, path), { recursive: true, encoding: 'utf8' }).map((name) =>
    name.split(sep).join('/'),
  );
  return names
    .filter((name) => !LOGS.test(name))
    .slice(0, MOST_FILES)
    .map((name) => posix.join(path, name));
}

/** The check worktree of a slot, for this PRD. */
export async function checkPlaceFor(prdRun: PrdRun<Run>, slot: Slot): Promise<CheckPlace> {
  return checkPlace(slot, prdRun.target.branch, (await readReferences(prdRun)).forChecks);
}

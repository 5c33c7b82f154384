/** Tells whether work has reached another branch, also by a squash or a rebase, which keep none of its commits. */
import { git, gitBytes, unlessRefused } from './git';
import { mergeBases, type Range } from './history';
import { changesIn } from './trees';

const MOST_TRIED = 20;
const MOST_PATHSPECS = 200;

function pathspecs(paths: readonly string[]): string[] {
  return paths.length > MOST_PATHSPECS ? [] : paths.map((path) => `:(literal)${path}`);
}

/** Each added or removed line, after the name of its file. A file without lines counts as one. */
async function changedLines(root: string, { from, to }: Range, paths: readonly string[]): Promise<string[]> {
  const flags = ['-r', '-p', '-U0', '--full-index', '--no-renames'];
  const patch = await gitBytes(root, ['diff-tree', ...flags, from, to, '--', ...pathspecs(paths)]);
  return patch
    .toString('latin1')
    .split(/^diff --git /m)
    .slice(1)
    .flatMap((file) => {
      const [header = '', ...hunks] = file.split(/^@@.*/m);
      const [name = ''] = header.split('\n');
      const lines = hunks.flatMap((hunk) => hunk.match(/^[+-].*/gm) ?? []);
      return (lines.length > 0 ? lines : [header]).map((line) => `${name}\n${line.trimEnd()}`);
    });
}

/** How much of what `work` does to these paths is also done by `other`, from 0 to 1. */
async function shareOf(root: string, work: Range, other: Range, paths: readonly string[]): Promise<number> {
  const [wanted, found] = await Promise.all([
    changedLines(root, work, paths),
    changedLines(root, other, paths).then((lines) => new Set(lines)),
  ]);
  return wanted.length > 0 ? wanted.filter((line) => found.has(line)).length / wanted.length : 1;
}

/** How much of what `work` does to these paths is also done between its start and `revision`, from 0 to 1. */
export function shareIn(
  root: string,
  work: Range,
  revision: string,
  paths: readonly string[],
): Promise<number> {
  return shareOf(root, work, { from: work.from, to: revision }, paths);
}

/** Whether `revert` takes back most of what `commit` did. `commit` must change a file. */
export async function undoes(root: string, revert: string, commit: string): Promise<boolean> {
  const done = { from: `${commit}^`, to: commit };
  const undone = { from: revert, to: `${revert}^` };
  // The oldest commit of a shallow clone has no parent to compare with.
  return ((await unlessRefused(shareOf(root, done, undone, []))) ?? 0) > 0.5;
}

/** The newest first. */
export async function latestCommits(root: string, { from, to }: Range): Promise<string[]> {
  const listing = await git(root, ['rev-list', '--first-parent', `-${MOST_TRIED}`, `${from}..${to}`, '--']);
  return listing.split('\n').filter(Boolean);
}

/** Whether `revision` has an earlier state of the work, with lines that a later commit took out again. */
async function hasWithdrawnLines(root: string, work: Range, revision: string): Promise<boolean> {
  const linesAt = async (to: string): Promise<Set<string>> =>
    new Set(await changedLines(root, { from: work.from, to }, []));
  const [wanted, found, [, ...earlier]] = await Promise.all([
    linesAt(work.to),
    linesAt(revision),
    latestCommits(root, work),
  ]);
  if ([...found].every((line) => wanted.has(line))) return false;
  for (const commit of earlier) {
    const lines = [...(await linesAt(commit))];
    if (lines.every((line) => found.has(line)) && lines.some((line) => !wanted.has(line))) return true;
  }
  return false;
}

/** A reviewer may have changed some lines before the merge. Most of the code and of the newest commit must still be there. */
async function isMostlyIn(root: string, work: Range, commit: string, paths: string[]): Promise<boolean> {
  // A long document that both have would outweigh the code that only one has.
  const code = paths.filter((path) => !/\.md$|prd[^/]*\.json$/i.test(path));
  if (code.length > 0 && (await shareIn(root, work, commit, code)) < 0.5) return false;
  return (await shareIn(root, { from: `${work.to}^`, to: work.to }, commit, paths)) >= 0.5;
}

/** The commit of `into` that has all the work up to `tip`. */
export async function mergedAt(root: string, tip: string, into: string): Promise<string | undefined> {
  const [base] = await mergeBases(root, tip, into);
  if (base === undefined || base === tip) return base;
  const pathsOf = async (range: Range): Promise<string[]> =>
    (await changesIn(root, range)).map(({ path }) => path);
  const work = { from: base, to: tip };
  const paths = await pathsOf(work);
  if (paths.length === 0) return undefined;
  const since = await git(root, ['log', '-1', '--format=%ct', tip, '--']);
  const log = await unlessRefused(
    git(root, ['log', '--first-parent', '--format=%H %ct', `${base}..${into}`, '--', ...pathspecs(paths)]),
  );
  const commits = (log?.split('\n') ?? []).filter(Boolean).map((line) => line.split(' '));
  const later = commits.filter(([, time]) => Number(time) >= Number(since)).reverse();
  for (const entry of new Set([...later.slice(0, MOST_TRIED), ...commits.slice(0, 1)])) {
    const [commit = ''] = entry;
    const touched = new Set(await pathsOf({ from: base, to: commit }));
    if (!paths.every((path) => touched.has(path))) continue;
    const share = await shareIn(root, work, commit, paths);
    const isThere =
      share === 1 || (share >= 0.5 && later.includes(entry) && (await isMostlyIn(root, work, commit, paths)));
    if (isThere && !(await hasWithdrawnLines(root, work, commit))) return commit;
  }
  return undefined;
}

import { git, unlessRefused } from './git';
import { nulJoined, nulSplit, pathMatcher } from './paths';

export interface Change {
  path: string;
  kind: 'added' | 'modified' | 'deleted';
}

export interface Status {
  /** Absent before the first commit. */
  head?: string;
  /** Absent on a detached HEAD. */
  branch?: string;
  /** From HEAD to the index. */
  staged: Change[];
  /** From the index to the working tree, untracked files included. */
  unstaged: Change[];
  /** Folders end in a slash. */
  ignored: string[];
  /** Changed submodules, and repositories that git does not track. */
  nested: string[];
}

// The number of fields before the path, in each kind of line.
const FIELDS: Record<string, number> = { '1': 8, u: 10 };
const KINDS: Record<string, Change['kind']> = { A: 'added', D: 'deleted' };

export const STATUS_COMMAND = [
  ...['--no-optional-locks', 'status', '--porcelain=v2', '-z', '--branch', '--no-ahead-behind'],
  ...['--no-renames', '-uall', '--ignored=matching'],
];

export async function readStatus(root: string): Promise<Status> {
  return parseStatus(await git(root, STATUS_COMMAND));
}

export function parseStatus(output: string): Status {
  const status: Status = { staged: [], unstaged: [], ignored: [], nested: [] };
  for (const line of nulSplit(output)) {
    const fields = line.split(' ');
    const [type = '', states = '', detail = ''] = fields;
    const path = fields.slice(FIELDS[type] ?? 1).join(' ');
    if (type === '#') {
      if (states === 'branch.oid' && detail !== '(initial)') status.head = detail;
      if (states === 'branch.head' && detail !== '(detached)') status.branch = detail;
    } else if (type === '!') status.ignored.push(path);
    else if (type === '?' && path.endsWith('/')) status.nested.push(path);
    else if (type === '?') status.unstaged.push({ path, kind: 'added' });
    else if (detail.startsWith('S')) status.nested.push(...(detail === 'S...' ? [] : [path]));
    else {
      const [inIndex = '.', inTree = '.'] = states;
      if (inIndex !== '.') status.staged.push({ path, kind: KINDS[inIndex] ?? 'modified' });
      if (inTree !== '.') status.unstaged.push({ path, kind: KINDS[inTree] ?? 'modified' });
    }
  }
  return status;
}

const INSTALLED = /(?:^|\/)(?:node_modules|\.venv|__pycache__|\.pytest_cache)(?:\/|$)/;
const ENV_FILE = /(?:^|\/)\.env(?:\.(?!example|sample|template|dist)[^/]+)?(?:\/|$)/;
const FIXTURES = /(?:^|\/)_*(?:fixtures?|testdata)_*\//;

/** A test's fixtures may well have a folder that is named like installed packages. */
export function isFixture(path: string): boolean {
  const installedAt = path.search(INSTALLED);
  return (
    FIXTURES.test(installedAt < 0 ? path : path.slice(0, installedAt + 1)) && !path.includes('__pycache__')
  );
}

/** Counts as ignored, whatever `.gitignore` says. */
export function isNeverTracked(path: string): boolean {
  return ENV_FILE.test(path) || (INSTALLED.test(path) && !isFixture(path));
}

/** Returns a test for untracked paths that Ralph must not snapshot, commit or delete. */
export function ignoredMatcher(ignored: Iterable<string>): (path: string) => boolean {
  const isKnown = pathMatcher(ignored);
  return (path) => isKnown(path) || isNeverTracked(path);
}

/** Every path that differs from HEAD, leaving out untracked ones that count as ignored. */
export function uncommittedPaths(status: Status): string[] {
  const isIgnored = ignoredMatcher([]);
  const untracked = status.unstaged.filter(({ path, kind }) => kind !== 'added' || !isIgnored(path));
  const paths = [...status.staged, ...untracked].map(({ path }) => path);
  return [...new Set([...paths, ...status.nested.filter((path) => !isIgnored(path))])];
}

/** Which of these paths git ignores, whether they exist or not. */
export async function ignoredAmong(root: string, paths: readonly string[]): Promise<string[]> {
  const output = await unlessRefused(
    git(root, ['check-ignore', '-z', '--stdin'], { input: nulJoined(paths) }),
  );
  return nulSplit(output ?? '');
}

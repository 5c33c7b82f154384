import { git, nulJoined, nulSplit, unlessRefused } from './git';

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

export async function readStatus(root: string, index?: string): Promise<Status> {
  const flags = [
    '--porcelain=v2',
    '-z',
    '--branch',
    '--no-ahead-behind',
    '--no-renames',
    '-uall',
    '--ignored=matching',
  ];
  const status: Status = { staged: [], unstaged: [], ignored: [], nested: [] };
  for (const line of nulSplit(await git(root, ['--no-optional-locks', 'status', ...flags], { index }))) {
    const fields = line.split(' ');
    const [type = '', states = '', detail = ''] = fields;
    const path = fields.slice(FIELDS[type] ?? 1).join(' ');
    if (type === '#') {
      if (states === 'branch.oid' && detail !== '(initial)') status.head = detail;
      if (states === 'branch.head' && detail !== '(detached)') status.branch = detail;
    } else if (type === '!') status.ignored.push(path);
    else if (type === '?' && path.endsWith('/')) status.nested.push(path);
    else if (type === '?') status.unstaged.push({ path, kind: 'added' });
    else if (detail.startsWith('S')) status.nested.push(path);
    else {
      const [inIndex = '.', inTree = '.'] = states;
      if (inIndex !== '.') status.staged.push({ path, kind: KINDS[inIndex] ?? 'modified' });
      if (inTree !== '.') status.unstaged.push({ path, kind: KINDS[inTree] ?? 'modified' });
    }
  }
  return status;
}

const NEVER_TRACKED =
  /(?:^|\/)(?:node_modules|\.venv|__pycache__|\.pytest_cache|\.env(?:\.(?!example|sample|template|dist)[^/]+)?)(?:\/|$)/;

/** Returns a test for untracked paths that Ralph must not snapshot, commit or delete. */
export function ignoredMatcher(ignored: Iterable<string>): (path: string) => boolean {
  const known = new Set(ignored);
  return (path) => {
    if (known.has(path) || NEVER_TRACKED.test(path)) return true;
    for (let slash = path.indexOf('/'); slash >= 0; slash = path.indexOf('/', slash + 1)) {
      if (known.has(path.slice(0, slash + 1))) return true;
    }
    return false;
  };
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

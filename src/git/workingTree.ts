/**
 * A folder whose files Ralph records in the user's repository, through an index of its own. So the user's
 * filters and ignore rules apply, and whatever stands in the folder's own `.git` has no say.
 */
import { join, posix } from 'node:path';
import type { Checkout } from './checkout';
import { isOn, readGitConfig } from './config';
import { git, type GitOptions, unlessRefused } from './git';
import { copyIndex } from './indexFile';
import { nulJoined, nulSplit } from './paths';
import { type Change, parseStatus, type Status, STATUS_COMMAND } from './status';
import { namesIn, statOf } from './workingFiles';

export interface Merge {
  /** None where the two have no common history. */
  bases: readonly string[];
  ours: string;
  theirs: string;
}

export class WorkingTree {
  constructor(
    readonly repository: Checkout,
    readonly root: string,
    readonly index: string,
    /** As `-c` flags. */
    private readonly settings: readonly string[] = [],
  ) {}

  /** Only for commands that leave HEAD alone, which is the user's. */
  readonly git = (args: readonly string[], options: GitOptions = {}): Promise<string> =>
    git(this.root, [...this.settings, ...args], {
      ...options,
      index: this.index,
      env: { ...options.env, GIT_DIR: this.repository.gitDir, GIT_WORK_TREE: this.root },
    });

  /** How the files differ from the index. */
  async status(): Promise<Pick<Status, 'unstaged' | 'ignored' | 'nested'>> {
    const status = parseStatus(await this.git([...STATUS_COMMAND, '--ignore-submodules=none']));
    const renames = await this.caseRenames();
    const renamed = new Set([...renames].flat());
    const unstaged = status.unstaged.filter(({ path }) => !renamed.has(path));
    for (const [from, to] of renames)
      unstaged.push({ path: from, kind: 'deleted' }, { path: to, kind: 'added' });
    return { ...status, unstaged };
  }

  /** Stages these changes, and returns the tree that the index then holds. */
  async record(changes: readonly Change[]): Promise<string> {
    const update = async (flags: string[], isWanted: (change: Change) => boolean): Promise<void> => {
      const input = nulJoined(changes.filter(isWanted).map(({ path }) => path));
      if (input) await this.git(['update-index', ...flags, '-z', '--stdin'], { input });
    };
    await update(['--force-remove'], ({ kind }) => kind === 'deleted');
    await update(['--add', '--remove', '--replace'], ({ kind }) => kind !== 'deleted');
    return this.git(['write-tree']);
  }

  /** Makes the index a commit's. No file changes. */
  async resetIndex(commit: string): Promise<void> {
    await this.git(['read-tree', '--reset', commit]);
  }

  /** Makes the tracked files a commit's. Given `from`, it touches only those that differ between the two. */
  async resetFiles(commit: string, from?: string): Promise<void> {
    await this.git(['read-tree', '--reset', '-u', ...(from ? [from] : []), commit]);
  }

  /** The same for files that are known to differ from the commit in nothing but `changes`. It reads no others. */
  async restoreFiles(commit: string, changes: readonly Change[]): Promise<void> {
    const restore = ['restore', '-q', '--staged', '--worktree', `--source=${commit}`];
    const input = nulJoined(changes.map(({ path }) => path));
    // A reset orders removals correctly, and is quicker for many paths.
    const isSimple = changes.length < 100 && changes.every(({ kind }) => kind !== 'deleted');
    const args = ['--literal-pathspecs', ...restore, '--pathspec-from-file=-', '--pathspec-file-nul'];
    if (input && (!isSimple || (await unlessRefused(this.git(args, { input }))) === undefined))
      await this.resetFiles(commit);
  }

  /** Merges into files that stand at `ours`. The tree holds the markers of any conflicts. */
  async merge({ bases, ours, theirs }: Merge): Promise<{ tree: string; conflicts: string[] }> {
    const env = { [`GITHEAD_${ours}`]: 'landed-meanwhile', [`GITHEAD_${theirs}`]: 'your-work' };
    const failure = await this.git(['merge-recursive', ...bases, '--', ours, theirs], { env }).then(
      () => undefined,
      (error: unknown) => error as Error,
    );
    const unmerged = failure && (await this.git(['diff-files', '--name-only', '-z', '--diff-filter=U']));
    const conflicts = [...new Set(nulSplit(unmerged ?? ''))];
    if (failure && conflicts.length === 0) throw failure;
    const kindOf = (path: string): Change['kind'] =>
      statOf(this.root, path)?.isDirectory() === false ? 'modified' : 'deleted';
    return { tree: await this.record(conflicts.map((path) => ({ path, kind: kindOf(path) }))), conflicts };
  }

  /** Where git ignores letter case, it does not see `button.js` become `Button.js`. */
  private async caseRenames(): Promise<Map<string, string>> {
    if (!isOn(await readGitConfig(this.repository), 'core.ignorecase')) return new Map();
    const listings = new Map<string, string[]>();
    const spelling = (path: string): string | undefined => {
      const folder = path.includes('/') ? spelling(posix.dirname(path)) : '';
      if (folder === undefined) return undefined;
      const names = listings.get(folder) ?? namesIn(this.root, folder).map((name) => name.replace(/\/$/, ''));
      listings.set(folder, names);
      const name = posix.basename(path);
      const found = names.includes(name)
        ? name
        : names.find((each) => each.toLowerCase() === name.toLowerCase());
      return found && posix.join(folder, found);
    };
    const tracked = new Set(nulSplit(await this.git(['ls-files', '-z'])));
    return new Map(
      [...tracked].flatMap((path) => {
        const onDisk = spelling(path);
        return onDisk && !tracked.has(onDisk) ? [[path, onDisk] as const] : [];
      }),
    );
  }
}

/** The checkout's own files, seen through a copy of its index. */
export function workingTreeOf(checkout: Checkout, index: string): WorkingTree {
  copyIndex(join(checkout.gitDir, 'index'), index);
  return new WorkingTree(checkout, checkout.root, index);
}

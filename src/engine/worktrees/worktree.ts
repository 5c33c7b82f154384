/** A folder in which Ralph works: one of its own, or a checkout that the user has lent it. */
import { mkdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { pathMatcher } from '../../git/paths';
import { type Change, isNeverTracked } from '../../git/status';
import { readWorkingFile, statOf } from '../../git/workingFiles';
import type { Merge, WorkingTree } from '../../git/workingTree';
import { isInside, realPath, sameBytes } from '../../workspace/files';
import type { Repository, WorkingFolder } from '../session/session';
import type { AgentLog } from '../store/transcript';

/** By path from the top of the user's checkout. */
export type Files = ReadonlyMap<string, Buffer>;

export interface CheckOutOptions {
  /** What git shows as committed, where that is an earlier commit. */
  head?: string;
  /** The changes since `head` are staged, as a commit hook expects. */
  isStaged?: boolean;
  branch?: string;
  /** Files that are not committed and have to be there, such as the PRD. They are never part of the work. */
  given?: Files;
  /** The agent goes on with its own work, so its ignored files stay, and on the same `head` its packages do too. */
  continues?: boolean;
  /** No command will run there, so nothing is set up. */
  isForGitAlone?: boolean;
  /** Sets up from nothing, even if nothing that the set-up depends on has changed. */
  setsUpAfresh?: boolean;
  log?: AgentLog;
}

export interface SetUpFailure {
  command: string;
  output: string;
  /** `config`: the user's own command. `lockfile`: it would fail in a fresh clone too. `guess`: Ralph's best effort. */
  source: 'config' | 'lockfile' | 'guess';
}

/** What a folder holds beyond the commit that it was given. */
export interface Work {
  tree: string;
  /** Where the tree differs from that commit. */
  paths: string[];
  /** Files that are there, but that a commit would not hold. Folders end in a slash. */
  leftOut: string[];
  /** Changed submodules, and repositories within this one. */
  nested: string[];
  /** What else the folder holds that the tree does not, apart from local files. */
  rest: 'nothing' | 'untracked' | 'edits';
}

export abstract class Worktree implements WorkingFolder {
  readonly root: string;
  readonly folder: string;
  env: NodeJS.ProcessEnv = {};
  protected given: Files = new Map();
  /** The commit that the index holds, if it is known. */
  protected indexAt?: string;
  /** What the folder was last seen to hold, until it is reset. */
  protected seen?: Work;

  constructor(
    protected readonly session: Repository,
    readonly files: WorkingTree,
  ) {
    this.root = files.root;
    this.folder = join(this.root, relative(session.project.root, session.project.folder));
  }

  /** Makes the files those of a commit, and ready for checks. */
  abstract checkOut(commit: string, options?: CheckOutOptions): Promise<SetUpFailure | undefined>;

  /** Ralph has finished here for now. */
  abstract leave(): Promise<void>;

  /** While it holds work that is saved nowhere else, it is never removed. */
  abstract noteUnsavedWork(holdsWork: boolean): void;

  abstract get gitDir(): string;

  /** Where git's hooks are. */
  abstract hooksDir(): Promise<string>;

  /** Files that are there although no commit has them, such as packages and `.env`. Folders end in a slash. */
  abstract get localPaths(): readonly string[];

  /** The place of a file that is named from the top of the user's checkout. */
  pathOf(path: string): string {
    return resolve(this.root, path);
  }

  /** The paths of the files that it was given. */
  get givenPaths(): string[] {
    return [...this.given.keys()];
  }

  /** The files as they are now, on top of `parent`. A path that `isExcepted` stays as `parent` has it. */
  async readWork(parent: string, isExcepted: (change: Change) => boolean = () => false): Promise<Work> {
    if (this.indexAt !== parent) await this.files.resetIndex(parent);
    this.indexAt = undefined;
    const isLeft = (change: Change): boolean => this.given.has(change.path) || isExcepted(change);
    return (this.seen = await readWork(this.files, this.localPaths, isLeft));
  }

  /** For a command that runs after the work was read. */
  forgetContents(): void {
    this.seen = undefined;
  }

  /** Merges into files that stand at `ours`. */
  merge(merge: Merge): ReturnType<WorkingTree['merge']> {
    this.indexAt = this.seen = undefined;
    return this.files.merge(merge);
  }

  /** Puts the given files back as they were. Returns what each changed one held, or nothing if it was deleted. */
  restoreGiven(): Map<string, Buffer | undefined> {
    const changed = this.changedGiven();
    this.give(this.given);
    return changed;
  }

  protected changedGiven(): Map<string, Buffer | undefined> {
    const found = Array.from(
      this.given.keys(),
      (path) => [path, readWorkingFile('', this.pathOf(path))] as const,
    );
    return new Map(found.filter(([path, bytes]) => !sameBytes(bytes, this.given.get(path))));
  }

  protected give(files: Files = new Map()): void {
    this.given = files;
    for (const [path, bytes] of files) {
      const place = this.pathOf(path);
      if (sameBytes(readWorkingFile('', place), bytes)) continue;
      // A link or a folder may stand in its place, and a write must not follow that out of this folder.
      if (isInside(this.root, place) && !isInside(this.root, realPath(dirname(place)))) continue;
      const mode = statOf('', place)?.isFile() ? statSync(place).mode : undefined;
      rmSync(place, { recursive: true, force: true });
      mkdirSync(dirname(place), { recursive: true });
      writeFileSync(place, bytes, { mode: bytes.subarray(0, 2).toString() === '#!' ? 0o755 : mode });
    }
  }
}

/** The files on top of what the index holds. */
export async function readWork(
  files: WorkingTree,
  localPaths: readonly string[],
  isExcepted: (change: Change) => boolean,
): Promise<Work> {
  const { unstaged, ignored, nested } = await files.status();
  const isLocal = pathMatcher(localPaths.flatMap((path) => [path, path.replace(/\/$/, '')]));
  const isWithheld = ({ path, kind }: Change): boolean =>
    kind === 'added' && (isLocal(path) || isNeverTracked(path));
  const changes = unstaged.filter((change) => !isExcepted(change));
  const isNew = (path: string): boolean => !isLocal(path) && !isExcepted({ path, kind: 'added' });
  const recorded = new Set(changes.filter((change) => !isWithheld(change)));
  const rest = unstaged.filter((change) => !recorded.has(change));
  const hasEdits = nested.length > 0 || rest.some(({ kind }) => kind !== 'added');
  return {
    tree: await files.record([...recorded]),
    paths: Array.from(recorded, ({ path }) => path),
    rest: hasEdits
      ? 'edits'
      : [...ignored, ...rest.map(({ path }) => path)].every(isLocal)
        ? 'nothing'
        : 'untracked',
    leftOut: [...ignored, ...changes.filter(isWithheld).map(({ path }) => path)].filter(isNew),
    nested: nested.filter((path) => isNew(path) && !isNeverTracked(path)),
  };
}

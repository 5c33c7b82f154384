/** The PRD and its progress file, which both the user and Ralph write. The user's text always wins, and gains the ticks. */
import { dirname, join, posix, resolve } from 'node:path';
import { fileAt, mergeBases, type Range } from '../../git/history';
import { mergeTexts } from '../../git/merge';
import { pathMatcher } from '../../git/paths';
import { ignoredAmong } from '../../git/status';
import { findAgain } from '../../prd/ids';
import type { Prd, Story } from '../../prd/model';
import { withTicksOf } from '../../prd/write';
import { untilGitIsQuiet } from '../../process/gitAtWork';
import { readBytes, realPath, rewritten, sameBytes, writeIfChanged } from '../../workspace/files';
import { readPrdBytes } from '../../workspace/prdFile';
import { projectAt } from '../../workspace/project';
import { featureOf } from '../protocol/storyKey';
import { type ManagedPaths, prdOf, recordPaths, worklogPath } from '../session/managedPaths';
import type { Repository } from '../session/session';
import type { Target } from './target';
import { operationInProgress } from '../../git/operations';

/** One of the two files, after a story. */
export interface OwnFile {
  path: string;
  bytes: Buffer;
  /** What `bytes` were made from. */
  base?: Buffer;
}

export class PrdFiles {
  /** How many stories agents have added. */
  addedByAgents = 0;
  private last?: Buffer;
  /** Which PRD the user had at this path when it was first read. */
  private feature?: string;

  private constructor(
    private readonly session: Repository,
    readonly paths: ManagedPaths,
    /** Those of Ralph's records that go into commits. The others exist in the user's checkout alone. */
    readonly committed: readonly string[],
  ) {}

  static async open(session: Repository, paths: ManagedPaths): Promise<PrdFiles> {
    const { root } = session.project;
    const isPlainFile = (path: string): boolean =>
      realPath(join(root, path)) === join(root, path) && projectAt(dirname(join(root, path))).root === root;
    const inside = [...recordPaths(paths), posix.dirname(worklogPath(paths, '')) + '/'].filter((path) =>
      isPlainFile(path.replace(/\/$/, '')),
    );
    const ignored = await ignoredAmong(root, inside);
    return new PrdFiles(
      session,
      paths,
      inside.filter((path) => !ignored.includes(path)),
    );
  }

  isCommitted(path: string): boolean {
    return pathMatcher(this.committed)(path);
  }

  /** The user's text, with every tick that has landed. */
  async prdBytes(target: Target): Promise<Buffer> {
    const { root } = this.session.project;
    const { prd } = this.paths;
    let mine = readBytes(resolve(root, prd));
    this.feature ??= featureOf(prdOf(this.paths, mine));
    // A git command of the user's changes the files first, and HEAD afterwards.
    if (this.last && !sameBytes(mine, this.last))
      mine = await untilGitIsQuiet(root).then(() => readBytes(resolve(root, prd)));
    if (this.isCommitted(prd) && !(await target.isCheckedOut())) {
      const merged = await this.withBranchs(mine, await target.tip());
      // After a switch meanwhile, the other branch's text would pass for the user's edit.
      return sameBytes(mine, readBytes(resolve(root, prd))) ? (this.last = merged) : this.prdBytes(target);
    }
    // `git stash -u` takes a PRD that was never committed.
    if (!mine && this.last && (await fileAt(root, 'refs/stash^3', prd))) return this.last;
    return (this.last = readPrdBytes(resolve(root, prd)));
  }

  async readPrd(target: Target): Promise<Prd> {
    return prdOf(this.paths, await this.prdBytes(target));
  }

  async progressBytes(target: Target): Promise<Buffer | undefined> {
    const { root } = this.session.project;
    const { progress } = this.paths;
    const mine = readBytes(resolve(root, progress));
    if (!this.isCommitted(progress) || (mine && (await target.isCheckedOut()))) return mine;
    return (await fileAt(root, await target.tip(), progress)) ?? mine;
  }

  /** Changes the user's own PRD, if it is there. */
  update(change: (prd: Prd) => string): void {
    const path = resolve(this.session.project.root, this.paths.prd);
    const bytes = readBytes(path);
    if (bytes)
      writeIfChanged(
        path,
        rewritten(this.paths.prd, bytes, () => change(prdOf(this.paths, bytes))),
      );
  }

  /** What the user's copy is to become. They may have saved it since `base` was read. */
  async homeVersion({ path, bytes, base }: OwnFile, mine: Buffer | undefined): Promise<Buffer> {
    if (!mine || sameBytes(mine, base) || mine.equals(bytes)) return bytes;
    if (path === this.paths.prd)
      return (base && (await mergeTexts(base, mine, bytes))) ?? withTicks(this.paths, mine, bytes);
    const [ours = [], theirs = []] = [mine, bytes].map((each) => each.toString().split(/\r?\n/));
    if (ours.every(isIn(theirs))) return bytes;
    return theirs.every(isIn(ours))
      ? mine
      : ((await mergeTexts(base ?? Buffer.of(), mine, bytes, true)) ?? mine);
  }

  /** Writes these into the user's checkout. */
  async bringHome(files: readonly OwnFile[]): Promise<void> {
    for (const file of files) {
      const path = resolve(this.session.project.root, file.path);
      let mine: Buffer | undefined;
      let bytes: Buffer | undefined;
      do {
        mine = readBytes(path);
        bytes = await this.homeVersion(file, mine);
      } while (!sameBytes(mine, readBytes(path)));
      writeIfChanged(path, bytes);
      if (file.path === this.paths.prd) this.last = bytes;
    }
  }

  /** How the two files change from one commit to another. */
  async changedIn({ from, to }: Range): Promise<OwnFile[]> {
    const { root } = this.session.project;
    const files = recordPaths(this.paths)
      .filter((path) => this.isCommitted(path))
      .map(async (path) => {
        const [base, bytes] = await Promise.all([fileAt(root, from, path), fileAt(root, to, path)]);
        return bytes && !sameBytes(base, bytes) ? { path, base, bytes } : [];
      });
    return (await Promise.all(files)).flat();
  }

  /** The changes that `work` makes to the two files, on top of those of another commit. */
  async mergedOnto(work: Range, onto: string): Promise<OwnFile[]> {
    const files = (await this.changedIn(work)).map(async (file) => {
      const base = await fileAt(this.session.project.root, onto, file.path);
      return { path: file.path, base, bytes: await this.homeVersion(file, base) };
    });
    return Promise.all(files);
  }

  /** For a branch that the user is not on. Their edits count as far as theirs is the same PRD. */
  private async withBranchs(mine: Buffer | undefined, tip: string): Promise<Buffer> {
    const {
      project: { root },
      checkout,
    } = this.session;
    const path = this.paths.prd;
    const { formerPath = path } = this.session.journal.state.prds.get(path) ?? {};
    const prdAt = async (revision: string): Promise<Buffer | undefined> =>
      (await fileAt(root, revision, path)) ??
      (formerPath === path ? undefined : fileAt(root, revision, formerPath));
    const theirs = await prdAt(tip);
    if (!mine || (await operationInProgress(checkout)))
      return theirs ?? this.last ?? readPrdBytes(resolve(root, path));
    if (!theirs) return mine;
    const [common] = await mergeBases(root, 'HEAD', tip);
    const base = common === undefined ? undefined : await prdAt(common);
    const [ours, other] = [mine, theirs].map((bytes) => prdOf(this.paths, bytes)) as [Prd, Prd];
    // The user has gone to a branch that has another PRD at this path.
    if (featureOf(ours) !== this.feature && !base && sameBytes(mine, await fileAt(root, 'HEAD', path)))
      return theirs;
    // The branch has an earlier PRD, whose ticks say nothing about this one.
    const isShared = (story: Story): boolean => findAgain(story, ours)?.title === story.title;
    if (featureOf(ours) !== featureOf(other) && !other.stories.some(isShared)) return mine;
    return this.homeVersion({ path, base, bytes: theirs }, mine);
  }
}

function isIn(lines: readonly string[]): (line: string) => boolean {
  const known = new Set(lines);
  return (line) => known.has(line);
}

/** `mine`, with the ticks of `theirs`. */
function withTicks(paths: ManagedPaths, mine: Buffer, theirs: Buffer): Buffer {
  return rewritten(paths.prd, mine, () => withTicksOf(prdOf(paths, mine), prdOf(paths, theirs)));
}

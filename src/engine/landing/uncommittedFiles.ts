/** The user's files as they are, for work that is to arrive in them uncommitted. Their index and HEAD stay as they are. */
import { join } from 'node:path';
import { RalphError } from '../../base/errors';
import { Mutex } from '../../base/mutex';
import { listed } from '../../base/text';
import { moveFiles } from '../../git/fastForward';
import { git } from '../../git/git';
import { commitTree, headOf } from '../../git/history';
import { pathMatcher } from '../../git/paths';
import { changesIn } from '../../git/trees';
import { workingTreeOf } from '../../git/workingTree';
import { isManaged, type ManagedPaths } from '../session/managedPaths';
import type { Repository } from '../session/session';
import { readWork } from '../worktrees/worktree';
import type { Arrival, Target } from './target';

export class UncommittedFiles implements Target {
  readonly turn = new Mutex();
  private readonly looks = new Mutex();
  private last?: { tree: string; commit: string };
  /** What was the tip before other work arrived. */
  private readonly outdated = new Set<string>();
  private readonly tips = new Set<string>();

  constructor(
    private readonly session: Repository,
    private readonly paths: ManagedPaths,
    readonly branch: string | undefined,
  ) {}

  /** A commit of the files as they are, which no branch holds. */
  tip(): Promise<string> {
    return this.looks.run(() => this.snapshot());
  }

  isCheckedOut(): Promise<boolean> {
    return Promise.resolve(true);
  }

  /** An edit of the user's to another file does not hold the work up. */
  land({ from, to, ref }: Arrival): Promise<boolean> {
    const { root } = this.session.project;
    return this.looks.run(async () => {
      const now = await this.snapshot();
      const [changes, edits] = await Promise.all([
        changesIn(root, { from, to }),
        changesIn(root, { from, to: now }),
      ]);
      const isEdited = pathMatcher(edits.map(({ path }) => path));
      if (now !== from && (this.outdated.has(from) || changes.some(({ path }) => isEdited(path))))
        return false;
      const inTheWay = await moveFiles(root, this.index, { from, to }, changes);
      if (inTheWay)
        throw new RalphError(
          `The work would overwrite your ${listed(inTheWay) || 'files'}, which git does not record. Move that away.`,
        );
      if (ref) await git(root, ['update-ref', ref, to]);
      for (const tip of this.tips) this.outdated.add(tip);
      return true;
    });
  }

  private get index(): string {
    return join(this.session.journal.dir, 'uncommitted-index');
  }

  private async snapshot(): Promise<string> {
    const {
      project: { root },
      checkout,
    } = this.session;
    const { tree } = await readWork(workingTreeOf(checkout, this.index), [], ({ path }) =>
      isManaged(this.paths, path),
    );
    if (tree !== this.last?.tree)
      this.last = { tree, commit: await commitTree(root, tree, [await headOf(root)], 'Uncommitted changes') };
    this.tips.add(this.last.commit);
    return this.last.commit;
  }
}

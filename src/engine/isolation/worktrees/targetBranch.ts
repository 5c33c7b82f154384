import { RalphError } from '../../../base/errors';
import { Queue } from '../../../base/queue';
import { branchTip, checkoutOf, freeBranch, moveBranch, pathsInTheWay } from '../../../git/branches';
import type { Range } from '../../../git/history';
import { realPath } from '../../../workspace/files';
import type { RepoSession } from '../../checkout/session';
import type { StoryCheckout } from '../../checkout/storyCheckout';
import { notice } from '../../store/journal';
import { moveCheckout } from '../moveCheckout';
import type { WorktreePool } from './pool';
import type { PrdSync } from './prdSync';

/** The branch on which a PRD's stories land, whether the user has it checked out or not. */
export class TargetBranch {
  private readonly moves = new Queue();

  constructor(
    private readonly session: RepoSession,
    private readonly pool: WorktreePool,
    private readonly prdSync: PrdSync,
    public name: string,
    /** It is not the user's current branch. */
    public awaitsMerge: boolean,
    /** Where commits wait if the user's edits keep them from landing. */
    private readonly spare: string,
  ) {}

  async tip(): Promise<string> {
    const tip = await branchTip(this.session.checkout.root, this.name);
    if (!tip) throw new RalphError(`The branch ${this.name} is gone. Create it again.`);
    return tip;
  }

  /** Git rewrites the PRD in steps while the branch moves, so whatever reads it waits for that. */
  betweenMoves<T>(read: (unmergedRef: string | undefined) => Promise<T>): Promise<T> {
    return this.moves.run(() => read(this.awaitsMerge ? `refs/heads/${this.name}` : undefined));
  }

  /** False if the branch is no longer where the work began. */
  advance(checkout: StoryCheckout, work: Range): Promise<boolean> {
    return this.moves.run(async () => {
      const hasMoved = await this.move(work);
      if (hasMoved) await this.prdSync.copyFromWorktree(checkout, this.name);
      return hasMoved;
    });
  }

  private async move({ from, to }: Range): Promise<boolean> {
    const { root } = this.session.checkout;
    const holder = await this.pool.worktreeCommands.run(() => checkoutOf(root, this.name));
    const isHere = holder !== undefined && realPath(holder) === root;
    this.become(this.name, !isHere);
    if (!holder) return moveBranch(root, this.name, from, to);
    if ((await this.tip()) !== from) return false;
    const around = isHere ? this.prdSync.committedPaths : [];
    if (await moveCheckout(this.session.journal, { root: holder, branch: this.name, from, to, around }))
      return true;
    if ((await this.tip()) !== from) return false;

    const blocking = (await pathsInTheWay(holder, to)).filter(
      (path) => !this.prdSync.committedPaths.includes(path),
    );
    const [blocked, spare] = [this.name, await freeBranch(root, this.spare)];
    await moveBranch(root, spare, '', from);
    this.become(spare, true);
    notice(
      this.session,
      `${blocking.length > 0 ? `Your edits to ${blocking.join(', ')} keep` : 'The state of your checkout keeps'} ${blocked} from moving, so the commits wait on ${spare}.`,
    );
    return moveBranch(root, spare, from, to);
  }

  private become(name: string, awaitsMerge: boolean): void {
    if (name === this.name && awaitsMerge === this.awaitsMerge) return;
    this.name = name;
    this.awaitsMerge = awaitsMerge;
    this.session.journal.append({
      type: 'branchChanged',
      prd: this.prdSync.paths.prd,
      branch: name,
      unmerged: awaitsMerge,
    });
  }
}

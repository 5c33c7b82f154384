/** The branch on which a PRD's stories land, whether the user has it checked out or not. */
import { RalphError } from '../../base/errors';
import { Mutex } from '../../base/mutex';
import { checkoutOf, currentBranch, freeBranch, moveBranch } from '../../git/branches';
import { isSurelyOn } from '../../git/checkout';
import { deleteRefs, resolveCommit } from '../../git/history';
import type { Repository } from '../session/session';
import { notice } from '../store/journal';
import { advanceBranch, refOf } from './advanceBranch';
import type { PrdFiles } from './prdFiles';
import type { Arrival, Target } from './target';

export class TargetBranch implements Target {
  readonly turn = new Mutex();
  /** While the branch cannot move, commits wait on another, which began at `base`. */
  waiting?: { branch: string; base: string };

  constructor(
    private readonly session: Repository,
    private readonly prdFiles: PrdFiles,
    /** Absent where HEAD is on no branch. */
    public name: string | undefined,
    /** The name for a branch on which commits have to wait. Without one, whatever is in the way is an error. */
    private readonly spare?: string,
  ) {}

  get branch(): string | undefined {
    return this.waiting?.branch ?? this.name;
  }

  async tip(): Promise<string> {
    const tip = await resolveCommit(this.session.project.root, refOf(this.branch));
    if (!tip) throw new RalphError(`The branch ${this.branch ?? 'HEAD'} is gone. Create it again.`);
    return tip;
  }

  async isCheckedOut(): Promise<boolean> {
    const { checkout } = this.session;
    const { branch } = this;
    return (
      (branch !== undefined && isSurelyOn(checkout, branch)) ||
      branch === (await currentBranch(checkout.root))
    );
  }

  async land(arrival: Arrival): Promise<boolean> {
    const { session, prdFiles, spare } = this;
    const result = await advanceBranch(session, prdFiles, this.branch, arrival);
    if (result.is !== 'blocked') return this.announce().then(() => result.is === 'moved');
    if ((await this.tip()) !== arrival.from) return false;

    const cause = `${this.branch ?? 'HEAD'} cannot move because of ${result.by}`;
    if (spare === undefined)
      throw new RalphError(`${cause}, so nothing was changed. Clear the way, then try again.`, {
        code: 'in-the-way',
      });
    const branch = await freeBranch(session.project.root, spare);
    this.waiting = { branch, base: this.waiting?.base ?? arrival.from };
    // Before the branch exists, so that no crash leaves one that the next run would not know.
    await this.announce();
    await moveBranch(session.project.root, branch, '', arrival.from);
    notice(session, `${cause}, so the commits wait on ${branch} until the way is clear.`);
    return this.land(arrival);
  }

  /** The commits that waited have reached the branch. */
  async stopWaiting(): Promise<void> {
    const { root } = this.session.project;
    const spare = this.waiting?.branch;
    this.waiting = undefined;
    await this.announce();
    if (spare !== undefined && !(await checkoutOf(root, spare))) await deleteRefs(root, [refOf(spare)]);
  }

  /** Tells the journal where the work is, if that has changed. */
  async announce(): Promise<void> {
    const { journal } = this.session;
    const { branch, waiting, name } = this;
    const { prd } = this.prdFiles.paths;
    const unmerged = !(await this.isCheckedOut());
    const known = journal.state.prds.get(prd);
    const isKnown =
      known?.branch === branch &&
      !!known?.awaitsMerge === unmerged &&
      known?.waitsFor?.base === waiting?.base;
    if (branch !== undefined && this.spare !== undefined && !isKnown)
      journal.append({
        type: 'branchChanged',
        prd,
        branch,
        unmerged,
        waitsFor: waiting && { branch: name, base: waiting.base },
      });
  }
}

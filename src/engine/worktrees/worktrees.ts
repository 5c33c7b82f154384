/** The worktrees of a run or an operation. Each story takes a slot: one for its agent, and one for its checks. */
import { join } from 'node:path';
import { Mutex } from '../../base/mutex';
import type { Settings } from '../../workspace/settings';
import type { RepoSession } from '../session/session';
import { LentCheckout } from './lentCheckout';
import { worktreesFolder } from './location';
import { OwnWorktree } from './ownWorktree';
import { removeUnusedWorktrees, removeWorktrees } from './remove';
import { Source } from './source';
import type { Worktree } from './worktree';

export interface Slot {
  name: string;
  agent: Worktree;
  check: Worktree;
}

export class Worktrees {
  readonly source: Source;
  private readonly slots: { slot: Slot; isTaken: boolean }[] = [];
  private readonly loans = new Mutex();

  constructor(
    private readonly session: RepoSession,
    /** The user's checkout takes the place of both. */
    readonly isLent: boolean,
  ) {
    this.source = new Source(session);
  }

  /** The lowest free slot, since the first stays warm between runs. Its folders are made when they are needed. */
  async withSlot<T>(work: (slot: Slot) => Promise<T>): Promise<T> {
    const release = this.isLent ? await this.loans.acquire() : undefined;
    const entry = this.slots.find(({ isTaken }) => !isTaken) ?? this.addSlot();
    entry.isTaken = true;
    this.source.refresh();
    // After an error the slot may still hold work, so it stays taken.
    const result = await work(entry.slot).finally(() => entry.slot.check.leave().finally(release));
    entry.isTaken = false;
    return result;
  }

  /** Removes the worktrees of the extra slots, and any that have not been used for long. */
  async close(): Promise<void> {
    await removeWorktrees(this.session, worktreesFolder(this.session.checkout), (root) => !/\D1$/.test(root));
    await removeUnusedWorktrees(this.session);
  }

  private addSlot(): (typeof this.slots)[number] {
    const name = String(this.slots.length + 1);
    const lent = this.isLent ? new LentCheckout(this.session) : undefined;
    const worktreeFor = (role: string): Worktree =>
      lent ??
      new OwnWorktree(this.session, this.source, join(worktreesFolder(this.session.checkout), role + name));
    const entry = {
      slot: { name, agent: worktreeFor('agent'), check: worktreeFor('check') },
      isTaken: false,
    };
    this.slots.push(entry);
    return entry;
  }
}

/** Only one story at a time can have the user's checkout. */
export function lendsCheckout({ isolation, parallel = 1 }: Settings): boolean {
  return isolation === 'none' && parallel === 1;
}

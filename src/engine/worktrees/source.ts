/** The user's checkout, as what all of a run's worktrees are filled from. */
import { readRefs } from '../../git/ownRepository';
import type { RepoSession } from '../session/session';
import { type CheckoutFiles, readCheckoutFiles } from './localFiles';
import { editableFolders } from './relocate';

export class Source {
  /** The commands that run in the worktrees. They tell which packages are needed. */
  readonly commands = new Set<string>();
  private knownFiles?: Promise<CheckoutFiles>;
  private knownRefs?: Promise<string>;
  private knownEditable?: Promise<string[]>;

  constructor(private readonly session: RepoSession) {}

  /** Has the next question look at the checkout again. */
  refresh(): void {
    this.knownFiles = undefined;
    // Otherwise a worktree is on the one branch that the run moves, and knows where that is.
    if (this.session.settings.isolation === 'branch') this.knownRefs = undefined;
  }

  files(): Promise<CheckoutFiles> {
    return (this.knownFiles ??= readCheckoutFiles(this.session, this.session.settings));
  }

  refs(): Promise<string> {
    return (this.knownRefs ??= readRefs(this.session.checkout));
  }

  editableFolders(): Promise<string[]> {
    return (this.knownEditable ??= editableFolders(this.session.project.root, this.session.signal));
  }
}

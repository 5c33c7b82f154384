/** Ralph's worktrees: made outside the user's tree when they are needed, and used again and again. */
import { mkdirSync, readdirSync, rmdirSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { unlessMissing, unlessSystemError } from '../../../base/errors';
import { Queue } from '../../../base/queue';
import { safeName } from '../../../base/text';
import type { Checkout } from '../../../git/checkout';
import { addWorktree, removeWorktree, resetWorktree } from '../../../git/worktrees';
import { readText, realPath } from '../../../workspace/files';
import type { RepoSession } from '../../checkout/session';
import type { Journal } from '../../store/journal';
import { slotDir, temporarySlot } from '../../store/slots';
import { copyLocalFiles, needsSetup, runSetup, type Worktree } from './prepare';

function cacheFolder(): string {
  const { XDG_CACHE_HOME, LOCALAPPDATA } = process.env;
  return join(XDG_CACHE_HOME || LOCALAPPDATA || join(homedir(), '.cache'), 'ralph');
}

/** Each worktree is noted here before it is made, so that none outlives a crash. */
function notesDir({ dir }: Journal): string {
  return join(dir, 'worktrees');
}

export function knownWorktrees(journal: Journal): { name: string; path: string }[] {
  const names = unlessMissing(() => readdirSync(notesDir(journal))) ?? [];
  return names.map((name) => ({ name, path: readText(join(notesDir(journal), name)) ?? '' }));
}

export function forgetWorktree(journal: Journal, name: string): void {
  for (const path of [
    slotDir(journal, name),
    slotDir(journal, temporarySlot(name)),
    join(notesDir(journal), name),
  ]) {
    rmSync(path, { recursive: true, force: true });
  }
}

/** The caller has made sure that its work is on a branch or under a ref. */
export function discardWorktree(
  checkout: Checkout,
  journal: Journal,
  { name, path }: { name: string; path: string },
): void {
  if (basename(path) === name) {
    removeWorktree(checkout, path);
    rmSync(`${path}-prd`, { recursive: true, force: true });
    // This fails while other worktrees are still in the folder.
    unlessSystemError(() => rmdirSync(dirname(path)));
  }
  forgetWorktree(journal, name);
}

export class WorktreePool {
  /** Git trips over a worktree that is half made, so whatever adds or lists them takes turns. */
  readonly worktreeCommands = new Queue();
  private readonly idle: Worktree[] = [];
  private made = 0;

  constructor(private readonly session: RepoSession) {}

  /** A worktree at this commit, ready for checks. `prd` says whose terminal shows the set-up. */
  async take(commit: string, prd: string): Promise<Worktree> {
    const reused = this.idle.pop();
    const worktree = reused ?? (await this.worktreeCommands.run(() => this.make(commit)));
    await resetWorktree(worktree.checkout.root, commit);
    if (!reused) await copyLocalFiles(this.session, worktree);
    await this.setUp(worktree, prd);
    return worktree;
  }

  needsSetUp(worktree: Worktree): boolean {
    return needsSetup(this.session, worktree);
  }

  setUp(worktree: Worktree, prd: string): Promise<void> {
    return runSetup(this.session, worktree, prd);
  }

  giveBack(worktree: Worktree): void {
    this.idle.push(worktree);
  }

  private make(commit: string): Promise<Worktree> {
    const { id, checkout, journal } = this.session;
    const name = `${id}-${++this.made}`;
    const path = join(realPath(cacheFolder()), safeName(basename(checkout.root)), name);
    mkdirSync(notesDir(journal), { recursive: true });
    writeFileSync(join(notesDir(journal), name), path);
    return addWorktree(checkout, path, commit).then((made) => ({ name, checkout: made }));
  }
}

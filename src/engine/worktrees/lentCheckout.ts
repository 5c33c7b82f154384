/**
 * With `isolation: none` the user's checkout takes the place of both worktrees. While Ralph has it, it is on a
 * branch of its own, so that no commit of an agent's reaches the user's. Ignored files are left alone.
 */
import { existsSync, rmSync, statSync } from 'node:fs';
import { join, posix } from 'node:path';
import * as z from 'zod/mini';
import { tryParseJson } from '../../base/json';
import { branchTip, currentBranch, freeBranch } from '../../git/branches';
import { readGitConfig } from '../../git/config';
import { git } from '../../git/git';
import { commitTree, deleteRefs, headOf, isAncestor, keepUnder } from '../../git/history';
import { copyIndex } from '../../git/indexFile';
import { ignoredMatcher, isNeverTracked } from '../../git/status';
import { changesIn, editTree, storeFile } from '../../git/trees';
import { namesIn, readWorkingFile } from '../../git/workingFiles';
import { type Merge, WorkingTree } from '../../git/workingTree';
import { readText, writeState } from '../../workspace/files';
import { isInCheckout } from '../session/managedPaths';
import type { Repository } from '../session/session';
import { type Journal, notice } from '../store/journal';
import { savedWorkName, workRefsOf } from '../store/savedWork';
import { freePorts } from './ports';
import { type CheckOutOptions, type Files, type Work, Worktree } from './worktree';
import { assertNoOperation } from '../../git/operations';

const text = z.string();

const loanSchema = z.object({
  /** Where HEAD was. */
  head: text,
  branch: z.optional(text),
  /** The files, and the index, as they were. */
  before: text,
  staged: text,
  ownBranch: text,
  ignored: z.array(text),
  /** The bytes that the given files had. */
  originals: z.record(text, text),
});

type Loan = z.output<typeof loanSchema>;

function loanFolder({ dir }: Journal): string {
  return join(dir, 'lent');
}

/** Ralph has the user's checkout, or had it when it was killed. */
export function isLent(journal: Journal): boolean {
  return existsSync(join(loanFolder(journal), 'loan.json'));
}

export function lentWorkingTree(journal: Journal): WorkingTree {
  const { checkout } = journal;
  // With `core.fileMode` off git overlooks executable bits, but a check does not. On some disks every file has one.
  const hasBits =
    process.platform !== 'win32' && (statSync(join(checkout.gitDir, 'HEAD')).mode & 0o100) === 0;
  return new WorkingTree(
    checkout,
    checkout.root,
    join(loanFolder(journal), 'index'),
    hasBits ? ['-c', 'core.fileMode=true'] : [],
  );
}

export class LentCheckout extends Worktree {
  private loan?: Loan;
  /** The commits and trees whose files may be reset without a copy. */
  private readonly saved = new Set<string>();

  constructor(session: Repository) {
    super(session, lentWorkingTree(session.journal));
    this.loan = loanSchema.safeParse(tryParseJson(readText(this.pathInLoan('loan.json')) ?? '')).data;
    this.given = this.originals;
    rmSync(`${this.files.index}.lock`, { force: true });
  }

  get gitDir(): string {
    return this.session.checkout.gitDir;
  }

  noteUnsavedWork(): void {
    // Nothing ever removes the user's checkout.
  }

  get localPaths(): readonly string[] {
    return this.loan?.ignored ?? [];
  }

  /** After a crash, the user may have taken it back themselves. */
  async isStillLent(): Promise<boolean> {
    return this.loan !== undefined && (await currentBranch(this.root)) === this.loan.ownBranch;
  }

  async hooksDir(): Promise<string> {
    return (await readGitConfig(this.session.checkout)).hooksDir;
  }

  /** The caller keeps what it has read. */
  override async readWork(...args: Parameters<Worktree['readWork']>): Promise<Work> {
    const work = await super.readWork(...args);
    this.saved.add(work.tree);
    return work;
  }

  override async merge(merge: Merge): ReturnType<Worktree['merge']> {
    const result = await super.merge(merge);
    this.saved.add(result.tree);
    return result;
  }

  async checkOut(
    commit: string,
    { head = commit, isStaged, isForGitAlone, given = new Map<string, Buffer>() }: CheckOutOptions = {},
  ): Promise<undefined> {
    const loan = this.loan ?? (await this.borrow(given));
    await this.resetTo(commit, loan);
    await git(this.root, ['update-ref', `refs/heads/${loan.ownBranch}`, head]);
    await git(this.root, ['symbolic-ref', 'HEAD', `refs/heads/${loan.ownBranch}`]);
    await this.stage(isStaged ? commit : head);
    // git refuses to merge into a file that differs from the index.
    if (isForGitAlone) await this.files.resetFiles(commit);
    this.give(isForGitAlone ? undefined : new Map([...this.originals, ...given]));
    return undefined;
  }

  async leave(): Promise<void> {
    const { loan, root } = this;
    if (!loan) return;
    const tip = loan.branch && (await branchTip(root, loan.branch));
    const hasMoved = tip !== undefined && tip !== loan.head;
    await this.resetTo(hasMoved ? tip : loan.before, loan);
    this.give(this.originals);
    await git(
      root,
      tip
        ? ['symbolic-ref', 'HEAD', `refs/heads/${loan.branch ?? ''}`]
        : ['update-ref', '--no-deref', 'HEAD', loan.head],
    );
    await this.stage(hasMoved ? tip : loan.staged);
    await deleteRefs(root, [`refs/heads/${loan.ownBranch}`]);
    this.forget();
  }

  /** After a crash, a commit on Ralph's branch may be the user's. */
  async keepCommits(): Promise<void> {
    const { loan, root, session } = this;
    if (!loan || (await isAncestor(root, 'HEAD', loan.branch ? `refs/heads/${loan.branch}` : loan.head)))
      return;
    const ref = await keepUnder(root, savedWorkName('backup', session.id, 'commits'), await headOf(root));
    notice(
      session,
      `Your checkout is back on ${loan.branch ?? 'its commit'}. The commits that were on ${loan.ownBranch} are at ${ref}.`,
    );
  }

  forget(): void {
    rmSync(this.pathInLoan('loan.json'), { force: true });
    [this.loan, this.given] = [undefined, new Map()];
  }

  private async borrow(given: Files): Promise<Loan> {
    const { root, files, session } = this;
    await assertNoOperation(session.checkout);
    copyIndex(join(this.gitDir, 'index'), files.index);
    const staged = await files.record([]);
    const [head, branch, { unstaged, ignored }] = await Promise.all([
      headOf(root),
      currentBranch(root),
      files.status(),
    ]);
    const present = [...given.keys()].flatMap((path) => {
      const bytes = readWorkingFile(root, path);
      return bytes ? [[path, bytes.toString('base64')] as const] : [];
    });
    const originals = Object.fromEntries(present);
    const tree = await files.record(
      unstaged.filter(
        ({ path, kind }) => !(path in originals) && (kind !== 'added' || !isNeverTracked(path)),
      ),
    );
    const before = await commitTree(root, tree, [head], 'The checkout before Ralph borrowed it');
    await git(root, ['update-ref', `${workRefsOf(session.journal)}/lent`, before]);
    const ownBranch = await freeBranch(root, `${branch ?? 'detached'}-ralph`);
    this.saved.add(tree);
    this.env = { RALPH_PORT: String(await freePorts(root)) };
    this.loan = { head, branch, before, staged, ownBranch, ignored, originals };
    this.given = this.originals;
    writeState(this.pathInLoan('loan.json'), JSON.stringify(this.loan));
    return this.loan;
  }

  /** Gives the checkout's own index a tree, and ends any merge that the agent has begun. */
  private async stage(tree: string): Promise<void> {
    copyIndex(this.files.index, join(this.gitDir, 'index'));
    await git(this.root, ['reset', '--quiet']);
    await git(this.root, ['read-tree', '--reset', tree]);
  }

  /** Whatever this takes out of the files is saved first, whoever wrote it. */
  private async resetTo(commit: string, loan: Loan): Promise<void> {
    const { root, files, session } = this;
    this.indexAt = undefined;
    const { unstaged, ignored } = await files.status();
    // Another commit's .gitignore must not turn these into files to save and remove.
    loan.ignored = [...new Set([...loan.ignored, ...ignored])];
    const isIgnored = ignoredMatcher(loan.ignored);
    const tree = await files.record(
      unstaged.filter(({ path, kind }) => !this.given.has(path) && (kind !== 'added' || !isIgnored(path))),
    );
    const edited = [...this.changedGiven()].flatMap(([path, bytes]) =>
      bytes && isInCheckout(path) ? storeFile(root, path, bytes) : [],
    );
    if (!this.saved.has(tree) || edited.length > 0) {
      const all = await commitTree(
        root,
        await editTree(root, tree, await Promise.all(edited)),
        [await headOf(root)],
        'Saved by Ralph',
      );
      const ref = await keepUnder(root, savedWorkName('backup', session.id, 'checkout'), all);
      notice(
        session,
        `Files in your checkout changed while Ralph had it. Ralph has reset them; a copy is at ${ref}.`,
      );
    }
    await files.resetFiles(commit, tree);
    this.saved.add(await git(root, ['rev-parse', `${commit}^{tree}`]));
    for (const { path } of await changesIn(root, { from: tree, to: commit })) forgetCompiled(root, path);
  }

  private get originals(): Files {
    return new Map(
      Object.entries(this.loan?.originals ?? {}).map(([path, bytes]) => [path, Buffer.from(bytes, 'base64')]),
    );
  }

  private pathInLoan(name: string): string {
    return join(loanFolder(this.session.journal), name);
  }
}

/** Python takes its compiled copy for current if a file has the same size and second. */
function forgetCompiled(root: string, path: string): void {
  const folder = posix.join(posix.dirname(path), '__pycache__');
  for (const name of path.endsWith('.py') ? namesIn(root, folder) : [])
    if (name.startsWith(`${posix.basename(path, '.py')}.`)) rmSync(join(root, folder, name), { force: true });
}

import { basename, join, resolve } from 'node:path';
import { safeName } from '../../base/text';
import type { Checkout } from '../../git/checkout';
import { commitTree, keepUnder, type Range } from '../../git/history';
import { changesSince, restore, type Snapshot, takeSnapshot, treeWith } from '../../git/snapshot';
import type { Change } from '../../git/status';
import { sameBytes, writeBytes } from '../../workspace/files';
import type { Kept, StoryRef } from '../protocol/values';
import type { Journal } from '../store/journal';
import { type Save, savedBytes, savesSince } from '../store/saves';
import { ManagedFiles } from './managedFiles';
import { isManaged, type ManagedPaths } from './managedPaths';
import {
  type Phase,
  readRecoveryRecord,
  type RecoveryRecord,
  removeRecoveryRecord,
  writeRecoveryRecord,
} from './recoveryRecord';
import type { WorkingFolder } from './session';

export interface CheckoutSetup extends Pick<
  RecoveryRecord,
  'run' | 'ref' | 'checkout' | 'isWorktree' | 'paths'
> {
  /** Paths that git has ignored earlier in the run. */
  ignored?: readonly string[];
}

/** `kept` is a story's work, which the user can take up. `backup` is what Ralph has undone. */
type KeptKind = 'kept' | 'backup';

/** A checkout while one story is built in it: how it stood before, and how to get back there. */
export class StoryCheckout implements WorkingFolder {
  readonly root: string;
  readonly folder: string;
  readonly managed: ManagedFiles;
  /** It holds the work of an earlier run already. */
  isResumed = false;

  private constructor(
    readonly journal: Journal,
    readonly dir: string,
    readonly record: RecoveryRecord,
  ) {
    this.root = record.checkout.root;
    this.folder = join(this.root, record.paths.folder);
    this.managed = new ManagedFiles(this.root, record.paths, join(dir, 'own'), record.ownFiles);
  }

  static async open(journal: Journal, slot: string, setup: CheckoutSetup): Promise<StoryCheckout> {
    const { run, ref, checkout, isWorktree, paths, ignored } = setup;
    const dir = join(journal.dir, 'work', slot);
    const since = new Date().toISOString();
    const snapshot = await takeSnapshot(checkout, join(dir, 'index'), ignored);
    return new StoryCheckout(journal, dir, {
      version: 2,
      run,
      ref,
      checkout,
      isWorktree,
      paths,
      snapshot,
      since,
      ownFiles: [],
      phase: { name: 'idle' },
    });
  }

  /** The story that an earlier process left unfinished in this slot. */
  static load(journal: Journal, slot: string, checkout?: Checkout): StoryCheckout | undefined {
    const dir = join(journal.dir, 'work', slot);
    const record = readRecoveryRecord(dir);
    if (!record) return undefined;
    // The project may have been moved since.
    record.snapshot.index = join(dir, 'index');
    return new StoryCheckout(journal, dir, { ...record, checkout: checkout ?? record.checkout });
  }

  get slot(): string {
    return basename(this.dir);
  }

  get snapshot(): Snapshot {
    return this.record.snapshot;
  }

  get paths(): ManagedPaths {
    return this.record.paths;
  }

  get phase(): Phase {
    return this.record.phase;
  }

  isAbout(ref: StoryRef): boolean {
    const { state } = this.journal;
    const own = this.record.ref;
    return own.prd === ref.prd && (state.recordOf(own)?.ref ?? own).key === ref.key;
  }

  /** Hands a story that an earlier run left unfinished to this run. */
  resume(run: string, paths: ManagedPaths): void {
    Object.assign(this.record, { run, paths, phase: { name: 'idle' } } satisfies Partial<RecoveryRecord>);
    this.isResumed = true;
  }

  /** Saves the phase before its work begins, so that crash recovery knows what was under way. */
  enter(phase: Phase): void {
    this.record.phase = phase;
    this.save();
  }

  /** Copies the managed files as they are now. Any change to them from here on counts as the agent's. */
  beginAgentTurn(): void {
    this.managed.refresh();
    this.enter({ name: 'agent-running' });
  }

  save(): void {
    this.record.ownFiles = this.managed.stored;
    writeRecoveryRecord(this.dir, this.record);
  }

  /** Nothing is left to take up. */
  discard(): void {
    removeRecoveryRecord(this.dir);
  }

  /** The user's saves since the snapshot. They edit their own checkout, never Ralph's worktrees. */
  saves(): Save[] {
    return this.record.isWorktree ? [] : savesSince(this.journal, this.record.since);
  }

  /** What the user may have staged, which a reset of the index has to leave alone. */
  userPaths(): string[] {
    return [...this.snapshot.uncommitted, ...this.saves().map(({ path }) => path)];
  }

  workIn(changes: readonly Change[]): Change[] {
    return changes.filter(({ path }) => !isManaged(this.paths, path));
  }

  /** Everything that has changed since the snapshot, beyond Ralph's own files. */
  async work(): Promise<Change[]> {
    return this.workIn((await changesSince(this.root, this.snapshot)).changes);
  }

  /** Keeps changes as a commit under `refs/ralph/<kind>/<run>/<story>`. `heads` are kept with them. */
  async keep(kind: KeptKind, changes: readonly Change[], heads: readonly string[] = []): Promise<Kept> {
    const work = await this.commitWithoutRef(changes, heads);
    return { ...work, ref: await this.keepCommit(kind, work.to) };
  }

  /** Returns the ref that holds the commit from now on. */
  keepCommit(kind: KeptKind, commit: string): Promise<string> {
    const { run, ref } = this.record;
    return keepUnder(this.root, `${kind}/${run}/${safeName(ref.story)}`, commit);
  }

  /** The changes as a commit that no ref holds yet. */
  async commitWithoutRef(changes: readonly Change[], heads: readonly string[] = []): Promise<Range> {
    const { root, snapshot } = this;
    const { story } = this.record.ref;
    const from =
      snapshot.tree === snapshot.head
        ? snapshot.head
        : await commitTree(root, snapshot.tree, [snapshot.head], `Before ${story}`);
    return {
      from,
      to: await commitTree(
        root,
        await treeWith(root, snapshot, changes),
        [from, ...heads],
        `Work on ${story}, kept by Ralph`,
      ),
    };
  }

  /** Leaves the work in the files, where the next run finds it. */
  async suspend(work: readonly Change[]): Promise<void> {
    this.enter({ name: 'suspended', tree: await treeWith(this.root, this.snapshot, work) });
  }

  /** Replaces the snapshot with one of the files as they are now. */
  async snapshotAgain(): Promise<void> {
    const { checkout, snapshot } = this.record;
    this.record.snapshot = await takeSnapshot(checkout, snapshot.index, snapshot.ignored);
  }

  /** Keeps the changes, then takes them out of the tree. What the user saved stays as they saved it. */
  async setAside(
    kind: KeptKind,
    changes: readonly Change[],
    onKept?: (kept: Kept) => void,
  ): Promise<Kept | undefined> {
    if (changes.length === 0) return undefined;
    const kept = await this.keep(kind, changes);
    onKept?.(kept);
    const saves = new Map(this.saves().map((save) => [save.path, save]));
    await restore(
      this.root,
      this.snapshot,
      changes.filter(({ path }) => !saves.has(path)),
    );
    for (const save of changes.flatMap(({ path }) => saves.get(path) ?? [])) {
      const saved = savedBytes(this.journal, save);
      if (saved && !sameBytes(saved, this.managed.current(save.path)))
        writeBytes(resolve(this.root, save.path), saved);
    }
    return kept;
  }
}

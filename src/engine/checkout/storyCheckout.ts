import { join } from 'node:path';
import { git, unlessRefused } from '../../git/git';
import { copyIndex } from '../../git/indexFile';
import { pathMatcher } from '../../git/paths';
import { changesSince, type Difference, rebuildIndex, type Snapshot, takeSnapshot } from '../../git/snapshot';
import { repairGitLink } from '../../git/worktrees';
import type { UserEdit } from '../protocol/state';
import type { StoryRef } from '../protocol/values';
import type { Journal } from '../store/journal';
import { slotDir } from '../store/slots';
import { userEditsSince } from '../store/userEdits';
import type { CleanLanding, Look } from './cleanLanding';
import { type GitHooks, GitSetupGuard } from './gitSetup';
import { IgnoredFiles } from './ignoredFiles';
import { ManagedFiles } from './managedFiles';
import type { ManagedPaths } from './managedPaths';
import {
  type Phase,
  readRecoveryRecord,
  type RecoveryRecord,
  removeRecoveryRecord,
  writeRecoveryRecord,
} from './recoveryRecord';
import type { WorkingFolder } from './session';
import { workRefsOf } from './workRefs';

export interface CheckoutSetup extends Pick<
  RecoveryRecord,
  'run' | 'ref' | 'checkout' | 'isWorktree' | 'paths' | 'isTemporary'
> {
  /** Paths that git has ignored earlier in the run. */
  ignored?: readonly string[];
  /** Stands in for a new look at the files. */
  clean?: CleanLanding;
}

/** A checkout while one story is built in it: how it stood before, and the phase that the story is in. */
export class StoryCheckout implements WorkingFolder {
  readonly root: string;
  readonly folder: string;
  readonly managed: ManagedFiles;
  readonly ignored: IgnoredFiles;
  readonly gitSetup: GitSetupGuard;
  /** It holds the work of an earlier run already. */
  isResumed = false;
  /** The git hooks that there were before any agent. Only those run when the story is committed. */
  hooks?: GitHooks;
  /** How the checkout's index stood when this process copied it for the snapshot. */
  copiedIndexStamp?: string;
  /** Tests have run on other files than the candidate's, and may have left their output. */
  hasHadTrial = false;
  lastLook?: Look;
  cleanLanding?: CleanLanding;

  private constructor(
    readonly journal: Journal,
    readonly slot: string,
    readonly record: RecoveryRecord,
  ) {
    this.root = record.checkout.root;
    this.folder = join(this.root, record.paths.folder);
    this.managed = new ManagedFiles(this.root, record.paths, join(this.dir, 'own'), record);
    this.ignored = new IgnoredFiles(journal, record, this.dir, () => this.save());
    this.gitSetup = GitSetupGuard.of(journal);
  }

  static async open(journal: Journal, slot: string, setup: CheckoutSetup): Promise<StoryCheckout> {
    const { run, ref, checkout, isWorktree, paths, isTemporary, clean } = setup;
    const since = new Date().toISOString();
    const index = join(slotDir(journal, slot), 'index');
    if (clean) copyIndex(join(checkout.gitDir, 'index'), index);
    const { snapshot, ...found } = clean
      ? { ...clean.difference, snapshot: clean.snapshot }
      : await takeSnapshot(checkout, index, setup.ignored);
    const phase = { name: 'idle' } as const;
    const opened = new StoryCheckout(journal, slot, {
      version: 2,
      run,
      ref,
      checkout,
      isWorktree,
      isTemporary,
      paths,
      snapshot,
      since,
      ownFiles: [],
      phase,
    });
    opened.copiedIndexStamp = snapshot.indexStamp;
    await opened.holdSnapshot();
    // Temporary work leaves ignored files alone.
    if (!isTemporary) opened.ignored.remember(found);
    opened.managed.refresh();
    return opened;
  }

  /** The story that an earlier process left in this slot. Undefined where there is no record, or a damaged one. */
  static async load(journal: Journal, slot: string): Promise<StoryCheckout | undefined> {
    const record = readRecoveryRecord(slotDir(journal, slot));
    if (!record) return undefined;
    // The project may have been moved since.
    record.snapshot.index = join(slotDir(journal, slot), 'index');
    if (record.isWorktree) repairGitLink(record.checkout);
    else record.checkout = journal.checkout;
    const isReadable = await unlessRefused(rebuildIndex(record.checkout, record.snapshot).then(() => true));
    return isReadable ? new StoryCheckout(journal, slot, record) : undefined;
  }

  get dir(): string {
    return slotDir(this.journal, this.slot);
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
    const own = this.record.ref;
    return own.prd === ref.prd && (this.journal.state.recordOf(own)?.ref ?? own).key === ref.key;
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
    if (phase.name === 'idle' || phase.name === 'suspended') this.gitSetup.end(this.slot);
  }

  /** Copies the managed files, git's hooks and its config. Any change to them from here on counts as the agent's. */
  async beginAgentTurn(): Promise<void> {
    const hooks = await this.gitSetup.begin(this.slot, this.record.checkout);
    this.hooks ??= hooks;
    this.managed.refresh();
    this.enter({ name: 'agent-running' });
  }

  save(): void {
    this.managed.store((checksums) =>
      writeRecoveryRecord(
        this.dir,
        Object.assign(this.record, { checksums, ownFiles: Object.keys(checksums) }),
      ),
    );
  }

  /** Nothing is left to take up. */
  discard(): void {
    removeRecoveryRecord(this.dir);
    this.gitSetup.end(this.slot);
  }

  /** What the user has done in the editor since the snapshot. They never edit Ralph's worktrees. */
  userEdits(): UserEdit[] {
    return this.record.isWorktree ? [] : userEditsSince(this.journal, this.record.since);
  }

  /** Returns a test for the paths that the user may have staged, which Ralph has to leave in the index. */
  usersPaths(): (path: string) => boolean {
    return pathMatcher([...this.snapshot.uncommitted, ...this.userEdits().map(({ path }) => path)]);
  }

  /** What is different from the snapshot. A new file counts even in a folder that git used to ignore. */
  async look(): Promise<Difference> {
    const time = new Date().toISOString();
    const difference = await changesSince(this.record.checkout, this.snapshot);
    const isNew = this.ignored.newFileMatcher();
    const added = difference.withheld.filter(isNew).map((path) => ({ path, kind: 'added' as const }));
    const withheld = difference.withheld.filter((path) => !isNew(path));
    this.lastLook = {
      time,
      difference: { ...difference, changes: [...difference.changes, ...added], withheld },
    };
    return this.lastLook.difference;
  }

  /** Replaces the snapshot with one of the files as they are now. */
  async snapshotAgain(): Promise<void> {
    const { checkout, snapshot } = this.record;
    this.record.snapshot = (await takeSnapshot(checkout, snapshot.index, snapshot.ignored)).snapshot;
    await this.holdSnapshot();
  }

  async holdSnapshot(): Promise<void> {
    if (this.snapshot.tree !== this.snapshot.head) await this.hold('snapshot', this.snapshot.tree);
  }

  /** Keeps `git gc` from pruning a tree for as long as the slot is in use. */
  async hold(name: 'snapshot' | 'candidate', tree: string): Promise<void> {
    await git(this.root, ['update-ref', `${workRefsOf(this.journal)}/${this.slot}/${name}`, tree]);
  }
}

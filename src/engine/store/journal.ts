import { appendFileSync, mkdirSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { RalphError } from '../../base/errors';
import type { Problem } from '../../base/problem';
import { count } from '../../base/text';
import { type Checkout, mayHaveBranch } from '../../git/checkout';
import { birthOf } from '../../process/table';
import { readRange } from '../../workspace/files';
import type { Project } from '../../workspace/project';
import { JOURNAL_VERSION, type JournalEntry, parseEntries, type RunEvent } from '../protocol/events';
import { type AskedQuestion, JournalState, type JournalView, type Place } from '../protocol/state';
import { CHECKPOINT_EVERY, readCheckpoint, writeCheckpoint } from './checkpoint';
import { acquireLock, type LockOwner, lockOwnerOf, type LockPurpose } from './lock';
import { maskedJson } from '../../secrets/secrets';

/**
 * One append-only file for each checkout. The run writes to it, and so does whoever steers the run, from any
 * process; each reader keeps its own fold. Until the project is a git repository, events stay in memory.
 */
export class Journal implements JournalView {
  state = new JournalState();
  /** This journal's own process holds the checkout's lock. */
  isLockedHere = false;
  /** By commit, as git last said. */
  readonly places = new Map<string, Place>();
  private found?: Checkout;
  private readonly listeners = new Set<(event: JournalEntry) => void>();
  private read = { inode: 0, offset: 0, size: 0 };
  private isSyncing = false;
  private damagedLines = 0;

  constructor(private readonly findCheckout: () => Checkout | undefined) {
    const { ino: inode = 0, size = 0 } =
      (this.isInRepository && statSync(this.path, { throwIfNoEntry: false })) || {};
    const checkpoint = size > CHECKPOINT_EVERY ? readCheckpoint(this.path, inode) : undefined;
    if (checkpoint) {
      this.state = checkpoint.state;
      this.damagedLines = checkpoint.damagedLines;
      this.read = { inode, offset: checkpoint.offset, size: checkpoint.offset };
    }
    this.sync();
    const { state, damagedLines, read } = this;
    if (read.offset - (checkpoint?.offset ?? 0) > CHECKPOINT_EVERY)
      writeCheckpoint(this.path, read.inode, { state, offset: read.offset, damagedLines });
  }

  get isInRepository(): boolean {
    return (this.found ??= this.findCheckout()) !== undefined;
  }

  /** The user's checkout. */
  get checkout(): Checkout {
    return this.assertInRepository();
  }

  /** Where Ralph keeps its state. Inside git's own folder, no clean-up of the working tree reaches it. */
  get dir(): string {
    const { gitDir, commonDir } = this.checkout;
    return join(commonDir, 'ralph', gitDir === commonDir ? 'main' : `linked-${basename(gitDir)}`);
  }

  get lockOwner(): LockOwner | undefined {
    return this.isInRepository ? lockOwnerOf(this.dir) : undefined;
  }

  get isLive(): boolean {
    this.sync();
    if (!this.state.run || this.state.run.end) return false;
    if (this.lockOwner) return true;
    // The run may have ended since the first look, and must not pass for one that crashed.
    this.sync();
    return false;
  }

  /** The questions that a living process is waiting on. */
  get openQuestions(): AskedQuestion[] {
    this.sync();
    return [...this.state.questions.values()].filter(
      ({ answer, pid }) => !answer && birthOf(pid) !== undefined,
    );
  }

  assertInRepository(): Checkout {
    if (this.isInRepository && this.found) return this.found;
    throw new RalphError('This folder is not a git repository, so Ralph has not run here.');
  }

  /** Throws if another process is working in the checkout. */
  async withLock<T>(purpose: LockPurpose, work: () => Promise<T>): Promise<T> {
    const release = await acquireLock(this.dir, purpose);
    try {
      this.sync();
      if ((this.state.run?.start.version ?? 0) > JOURNAL_VERSION)
        throw new RalphError('A newer Ralph has run in this checkout. Update this one to continue.');
      this.isLockedHere = true;
      this.reportDamage();
      return await work();
    } finally {
      this.isLockedHere = false;
      release();
    }
  }

  /** Returns the function that stops listening. */
  listen(listener: (event: JournalEntry) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  append(event: RunEvent): void {
    const { type, ...fields } = event;
    const entry = { type, time: new Date().toISOString(), ...fields } as JournalEntry;
    if (!this.isInRepository) return this.deliver(JSON.parse(maskedJson(entry)) as JournalEntry);
    this.sync();
    mkdirSync(this.dir, { recursive: true });
    // A crash can cut the last line short. It must not swallow this one.
    const lead = this.read.offset < this.read.size ? '\n' : '';
    appendFileSync(this.path, `${lead}${maskedJson(entry)}\n`);
    this.sync();
  }

  /** Takes in what has been appended since the last call. A listener sees the state as of its event. */
  sync(): void {
    if (this.isSyncing || !this.isInRepository) return;
    this.isSyncing = true;
    try {
      while (this.readMore());
    } finally {
      this.isSyncing = false;
    }
  }

  /** Until git has been asked, work is taken to be where Ralph left it. */
  placeOf(prd: string, commit: string | undefined): Place {
    const { awaitsMerge, branch } = this.state.prds.get(prd) ?? {};
    const isWaiting = commit && awaitsMerge && branch && mayHaveBranch(this.checkout.commonDir, branch);
    return this.places.get(commit ?? '') ?? (isWaiting ? { is: 'elsewhere', branch } : { is: 'here' });
  }

  get path(): string {
    return join(this.dir, 'journal.jsonl');
  }

  private readMore(): boolean {
    const { ino: inode = 0, size = 0 } = statSync(this.path, { throwIfNoEntry: false }) ?? {};
    // The file has been replaced, so its events are old news to the listeners.
    const isRewritten = this.read.inode !== 0 && (inode !== this.read.inode || size < this.read.size);
    if (isRewritten) {
      this.state = new JournalState();
      this.damagedLines = 0;
      this.read = { inode, offset: 0, size: 0 };
    }
    if (size === this.read.size) return false;
    const bytes = readRange(this.path, this.read.offset, size);
    const whole = bytes.lastIndexOf(0x0a) + 1;
    this.read = { inode, offset: this.read.offset + whole, size };
    for (const event of parseEntries(bytes.toString('utf8', 0, whole), () => this.damagedLines++)) {
      if (isRewritten) this.state.apply(event);
      else this.deliver(event);
    }
    return true;
  }

  private reportDamage(): void {
    const fresh = this.damagedLines - this.state.reportedDamage;
    if (fresh > 0)
      notice({ journal: this }, `Ralph has skipped ${count(fresh, 'damaged line')} in ${this.path}.`, {
        code: 'damaged-journal',
        lines: this.damagedLines,
      });
  }

  private deliver(event: JournalEntry): void {
    if (event.type === 'merged' || event.type === 'branchChanged') this.places.clear();
    this.state.apply(event);
    for (const listener of this.listeners) listener(event);
  }
}

/** A project and its journal: what every operation starts from. */
export interface ProjectContext {
  project: Project;
  journal: Journal;
}

export function notice({ journal }: { journal: Journal }, message: string, ...problems: Problem[]): void {
  journal.append({ type: 'notice', message, problems: problems.length > 0 ? problems : undefined });
}

/** For what holds for the whole run. */
export function noticeOnce(context: { journal: Journal }, message: string, ...problems: Problem[]): void {
  if (!context.journal.state.run?.notices.some((each) => each.message === message))
    notice(context, message, ...problems);
}

import { appendFileSync, closeSync, mkdirSync, openSync, readSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { RalphError } from '../../base/errors';
import { type Checkout, checkoutAt, mayHaveBranch } from '../../git/checkout';
import type { Project } from '../../workspace/project';
import { JOURNAL_VERSION, type JournalEntry, type RunEvent } from '../protocol/events';
import { JournalState } from '../protocol/state';
import type { Run } from '../run/context';

/** Where a checkout's runs keep their state. Inside git's own folder, no clean-up of the tree reaches it. */
export function stateDirOf({ gitDir, commonDir }: Checkout): string {
  return join(commonDir, 'ralph', gitDir === commonDir ? 'main' : `linked-${basename(gitDir)}`);
}

export function heartbeatPath({ dir }: Journal): string {
  return join(dir, 'heartbeat');
}

export function readRange(path: string, start: number, end: number): Buffer {
  const file = openSync(path, 'r');
  try {
    const bytes = Buffer.alloc(end - start);
    return bytes.subarray(0, readSync(file, bytes, 0, bytes.length, start));
  } finally {
    closeSync(file);
  }
}

/**
 * One append-only file per checkout. The run writes to it, and so does whoever steers the run, from any
 * process; each reader keeps its own fold.
 */
export class Journal {
  state = new JournalState();
  readonly path: string;
  private readonly listeners = new Set<(event: JournalEntry) => void>();
  private read = { inode: 0, offset: 0, size: 0 };

  constructor(readonly dir: string) {
    this.path = join(dir, 'journal.jsonl');
    this.sync();
  }

  /** Undefined outside git. */
  static of(project: Project): Journal | undefined {
    const checkout = checkoutAt(project.root);
    return checkout && new Journal(stateDirOf(checkout));
  }

  /** Returns the function that stops listening. */
  listen(listener: (event: JournalEntry) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  append(event: RunEvent): void {
    this.sync();
    mkdirSync(this.dir, { recursive: true });
    // A crash can cut the last line short. It must not swallow this one.
    const lead = this.read.offset < this.read.size ? '\n' : '';
    const { type, ...fields } = event;
    appendFileSync(
      this.path,
      `${lead}${JSON.stringify({ type, time: new Date().toISOString(), ...fields })}\n`,
    );
    this.sync();
  }

  /** Takes in what has been appended since the last call. */
  sync(): void {
    const { ino: inode = 0, size = 0 } = statSync(this.path, { throwIfNoEntry: false }) ?? {};
    // A clean-up has rewritten the file: its events are old news.
    const isRewritten = this.read.inode !== 0 && (inode !== this.read.inode || size < this.read.size);
    if (isRewritten) {
      this.state = new JournalState();
      this.read = { inode, offset: 0, size: 0 };
    }
    if (size === this.read.size) return;
    const bytes = readRange(this.path, this.read.offset, size);
    const whole = bytes.lastIndexOf(0x0a) + 1;
    this.read = { inode, offset: this.read.offset + whole, size };
    for (const event of parseEntries(bytes.toString('utf8', 0, whole))) {
      this.state.apply(event);
      if (!isRewritten) for (const listener of this.listeners) listener(event);
    }
  }

  hasBranch(branch: string): boolean {
    return mayHaveBranch(join(this.dir, '../..'), branch);
  }

  /** Reading a later version's journal is harmless; running on it may not be. */
  assertWritable(): void {
    if ((this.state.run?.start.version ?? 0) <= JOURNAL_VERSION) return;
    throw new RalphError('A newer Ralph has run in this checkout. Update this one to carry on.');
  }
}

export function parseEntries(text: string): JournalEntry[] {
  return text.split('\n').flatMap((line) => {
    try {
      return line.startsWith('{"type"') ? (JSON.parse(line) as JournalEntry) : [];
    } catch {
      return [];
    }
  });
}

export function notice(run: Pick<Run, 'journal'>, message: string): void {
  run.journal.append({ type: 'notice', message });
}

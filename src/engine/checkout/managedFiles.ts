import { readdirSync, rmSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { unlessMissing } from '../../base/errors';
import { namesIn, readWorkingFile } from '../../git/workingFiles';
import { MAX_BYTES } from '../../prd/limits';
import { readBytes, relativePath, sameBytes, writeState } from '../../workspace/files';
import { fingerprint } from '../store/userEdits';
import { isInCheckout, type ManagedPaths } from './managedPaths';
import type { RecoveryRecord } from './recoveryRecord';

// Other tools keep years of logs in .ralph/. Those are not worth a copy before every attempt.
const MOST_FILES = 300;
const LOG = /\.(?:log|jsonl)$|(?:^|[\\/])(?:runs|logs|archive)[\\/]/;

/** Copies of Ralph's own files, whether git sees them or not, so that an agent cannot lose them. */
export class ManagedFiles {
  refreshedAt = '';
  /** Files whose copy an earlier process left, and that is missing or damaged now. */
  readonly damaged: string[] = [];
  private readonly copies = new Map<string, Buffer | undefined>();

  constructor(
    private readonly root: string,
    private readonly paths: ManagedPaths,
    private readonly dir: string,
    { ownFiles, checksums }: Pick<RecoveryRecord, 'ownFiles' | 'checksums'>,
  ) {
    for (const path of ownFiles) {
      // An older record named each copy after its path, and had no checksums.
      const bytes = readBytes(join(dir, checksums?.[path] ?? fingerprint(Buffer.from(path)) ?? ''));
      const isIntact = checksums
        ? fingerprint(bytes) === checksums[path]
        : bytes && (bytes.length > 0 || this.current(path)?.length === 0);
      if (!isIntact) this.damaged.push(path);
      this.accept(path, isIntact ? bytes : this.current(path));
    }
  }

  /** Writes the copies, lets `saveRecord` name them, and then removes older ones. */
  store(saveRecord: (checksums: Record<string, string>) => void): void {
    const stored = new Set(namesIn(this.dir, ''));
    const checksums: Record<string, string> = {};
    for (const [path, bytes] of this.copies) {
      if (!bytes) continue;
      const name = (checksums[path] = fingerprint(bytes) ?? '');
      if (!stored.has(name) || this.damaged.length > 0) writeState(join(this.dir, name), bytes);
    }
    saveRecord(checksums);
    for (const name of Object.values(checksums)) stored.delete(name);
    for (const name of stored) rmSync(join(this.dir, name), { force: true });
  }

  /** Takes the files as they are now to be right. */
  refresh(): void {
    this.refreshedAt = new Date().toISOString();
    for (const path of this.guarded()) this.accept(path, this.current(path));
  }

  accept(path: string, bytes: Buffer | undefined): void {
    this.copies.set(path, bytes);
  }

  expected(path: string): Buffer | undefined {
    return this.copies.get(path);
  }

  current(path: string): Buffer | undefined {
    return readWorkingFile(this.root, path);
  }

  changed(): string[] {
    return this.guarded().filter((path) => !sameBytes(this.current(path), this.expected(path)));
  }

  guarded(): string[] {
    const { prd, progress, others } = this.paths;
    return [...new Set([prd, progress, ...others, ...this.copies.keys(), ...this.inRalphDir()])];
  }

  private inRalphDir(): string[] {
    // Several worktrees may share a folder outside the checkout, and none of them owns it.
    if (!isInCheckout(this.paths.ralphDir)) return [];
    const dir = resolve(this.root, this.paths.ralphDir);
    const names = unlessMissing(() => readdirSync(dir, { recursive: true, encoding: 'utf8' })) ?? [];
    const isKeptSafe = (name: string): boolean => {
      const stats = unlessMissing(() => statSync(join(dir, name)));
      return stats !== undefined && stats.isFile() && stats.size <= MAX_BYTES;
    };
    return names
      .filter((name) => !LOG.test(name))
      .slice(0, MOST_FILES)
      .filter(isKeptSafe)
      .map((name) => relativePath(this.root, join(dir, name)));
  }
}

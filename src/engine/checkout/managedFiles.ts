import { createHash } from 'node:crypto';
import { readdirSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { unlessMissing } from '../../base/errors';
import { MAX_BYTES } from '../../prd/limits';
import { readBytes, relativePath, sameBytes, writeState } from '../../workspace/files';
import { isInCheckout, type ManagedPaths } from './managedPaths';

// Other tools keep years of logs in .ralph/. Those are not worth a copy before every attempt.
const MOST_FILES = 300;
const LOG = /\.(?:log|jsonl)$|(?:^|[\\/])(?:runs|logs|archive)[\\/]/;

/** Copies of Ralph's own files, whether git sees them or not, so that an agent cannot lose them. */
export class ManagedFiles {
  refreshedAt = '';
  private readonly copies = new Map<string, Buffer | undefined>();

  /** `stored` names the copies that an earlier process left in `dir`. */
  constructor(
    private readonly root: string,
    private readonly paths: ManagedPaths,
    private readonly dir: string,
    stored: readonly string[] = [],
  ) {
    for (const path of stored) this.copies.set(path, readBytes(this.copyPath(path)));
  }

  get stored(): string[] {
    return [...this.copies].filter(([, bytes]) => bytes).map(([path]) => path);
  }

  /** Takes the files as they are now to be right. */
  refresh(): void {
    this.refreshedAt = new Date().toISOString();
    for (const path of this.guarded()) this.accept(path, this.current(path));
  }

  accept(path: string, bytes: Buffer | undefined): void {
    if (bytes && !sameBytes(bytes, this.copies.get(path))) writeState(this.copyPath(path), bytes);
    this.copies.set(path, bytes);
  }

  expected(path: string): Buffer | undefined {
    return this.copies.get(path);
  }

  current(path: string): Buffer | undefined {
    const file = resolve(this.root, path);
    return unlessMissing(() => statSync(file))?.isFile() ? readBytes(file) : undefined;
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

  private copyPath(path: string): string {
    return join(this.dir, createHash('sha1').update(path).digest('hex'));
  }
}

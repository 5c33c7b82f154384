/**
 * Watches the files that git would not record: those that it ignores, and those that the user has flagged
 * skip-worktree or assume-unchanged. Installed packages and build output are not watched, and never copied.
 */
import { join } from 'node:path';
import { unlessSystemError } from '../../base/errors';
import { listed } from '../../base/text';
import { encodePaths, pathMatcher } from '../../git/paths';
import type { Difference } from '../../git/snapshot';
import { isFixture, isNeverTracked } from '../../git/status';
import {
  copyEntry,
  filesUnder,
  moveEntry,
  namesIn,
  readWorkingFile,
  removeEntries,
  stampOf,
  statOf,
} from '../../git/workingFiles';
import { sameBytes } from '../../workspace/files';
import { type Journal, notice } from '../store/journal';
import { freeCopiesDir } from '../store/slots';
import { fingerprint } from '../store/userEdits';
import { isManaged, isSetting } from './managedPaths';
import { markGenerated, type RecoveryRecord } from './recoveryRecord';

const BUILD_FOLDER =
  /(?:^|\/)(?:node_modules|bower_components|vendor|Pods|\.?venv|site-packages|\.tox|\.nox|\.bundle|\.yarn|\.pnpm-store|\.gradle|\.terraform|dist|build|_build|out|target|obj|bin|cmake-build-[\w-]+|\.next|\.nuxt|\.output|\.svelte-kit|\.astro|\.turbo|\.nx|\.dart_tool|coverage|htmlcov|\.nyc_output|test-results|playwright-report|[\w.-]+\.egg-info)\//;
// Caches, and what the user's editor and running programs write all day.
const CLUTTER =
  /(?:^|\/)(?:[._][\w.-]*cache[\w]*|\.git|\.idea|\.vscode|\.vs|\.history|\.claude|\.husky\/_|tmp|temp|logs?)(?:\/|$)|(?:\.(?:log|pid|sock|sw[op]|py[co]|tsbuildinfo|o|a|so|class|DS_Store|db|sqlite3?)|-(?:wal|shm|journal)|~)$/;
const SOURCE_OR_CONFIG =
  /(?:^|\/)\.[^/]+$|\.(?:[cm]?[jt]sx?|jsonc?|ya?ml|toml|ini|conf|cfg|env|properties|xml|txt|csv|py|rb|go|rs|java|kt|cs|php|[ch](?:pp)?|sh|sql|s?css|html|vue|svelte)$/;
const MOST_WATCHED = 2000;
const MOST_COPIES = 200;
const LARGEST_COPY = 1024 * 1024;

type Found = Pick<Difference, 'ignored' | 'withheld'>;

// A rule such as `logs/` or `build/` also catches source in a folder of that name.
const SOURCE_FOLDER = /(?:^|\/)src\/(?:logs?|te?mp|build|out|dist|target|bin|coverage|vendor)\//;

function isExempt(fullPath: string): boolean {
  const path = fullPath.replace(SOURCE_FOLDER, '/src/');
  return CLUTTER.test(path) || (BUILD_FOLDER.test(path) && !isFixture(path));
}

export class IgnoredFiles {
  constructor(
    private readonly journal: Journal,
    private readonly record: RecoveryRecord,
    private readonly dir: string,
    private readonly save: () => void,
  ) {}

  /** Notes the files as they are, and copies the small ones. */
  remember(found: Found): void {
    const { files, tooLarge } = this.list(found);
    this.record.ignoredFiles = {
      tooLarge,
      stamps: Object.fromEntries(files.map((path) => [path, stampOf(this.root, path)])),
    };
    const flagged = new Set(this.record.snapshot.flagged);
    const rank = (path: string): number => (flagged.has(path) ? 0 : SOURCE_OR_CONFIG.test(path) ? 1 : 2);
    const copied = files
      .filter((path) => flagged.has(path) || (statOf(this.root, path)?.size ?? 0) <= LARGEST_COPY)
      .sort((a, b) => rank(a) - rank(b));
    // The copies of the story before serve again where the files have not changed.
    const stale = new Set(namesIn(this.originalsDir, ''));
    for (const path of copied.slice(0, MOST_COPIES + flagged.size))
      if (!stale.delete(this.copyName(path)))
        unlessSystemError(() => copyEntry([this.root, path], [this.originalsDir, this.copyName(path)]));
    removeEntries(this.originalsDir, [...stale]);
  }

  /** Returns a test for files that were not there when the story began, in a place that Ralph watches. */
  newFileMatcher(): (path: string) => boolean {
    const { ignoredFiles } = this.record;
    const isUnlisted = pathMatcher(ignoredFiles?.tooLarge ?? []);
    return (path) =>
      !!ignoredFiles &&
      !this.wasThere(path) &&
      !isUnlisted(path) &&
      !isExempt(path) &&
      !isNeverTracked(path) &&
      !isManaged(this.record.paths, path);
  }

  /** The files that are new, changed or gone. */
  changed(found: Found): string[] {
    const { ignoredFiles } = this.record;
    if (!ignoredFiles) return [];
    const isUnlisted = pathMatcher(ignoredFiles.tooLarge);
    const all = new Set([
      ...Object.keys(ignoredFiles.stamps),
      ...this.list(found).files.filter((path) => !isUnlisted(path)),
    ]);
    return [...all].filter(
      (path) => stampOf(this.root, path) !== ignoredFiles.stamps[path] && !this.isAsCopied(path),
    );
  }

  /** It is new, or Ralph has a copy of the old one. */
  canUndo(path: string): boolean {
    return !this.wasThere(path) || this.hasCopy(path);
  }

  hasCopy(path: string): boolean {
    return this.wasThere(path) && statOf(this.originalsDir, this.copyName(path)) !== undefined;
  }

  /** Moves the files to this folder, and puts back what was there before. */
  undo(paths: readonly string[], keepIn: string): void {
    for (const path of paths) {
      if (statOf(this.root, path)) moveEntry(this.root, keepIn, path);
      if (this.hasCopy(path)) this.copyOriginal(path, this.root);
    }
  }

  copyOriginal(path: string, dir: string): void {
    copyEntry([this.originalsDir, this.copyName(path)], [dir, path]);
  }

  /** Does `work` with these files as they were before the story. */
  async without<T>(paths: string[], work: () => Promise<T>): Promise<T> {
    if (paths.length === 0) return work();
    this.record.hidden = paths;
    this.save();
    try {
      this.undo(paths, this.hiddenDir);
      return await work();
    } finally {
      this.unhide();
    }
  }

  /** Brings back what `without` took away. A file that was written meanwhile, as by a check, stays. */
  unhide(): void {
    const { record, journal } = this;
    if (!record.hidden) return;
    const overwritten: string[] = [];
    for (const path of record.hidden) {
      if (statOf(this.hiddenDir, path) && (!statOf(this.root, path) || this.isAsCopied(path)))
        moveEntry(this.hiddenDir, this.root, path);
      else markGenerated(record, [path]);
      if (statOf(this.hiddenDir, path)) overwritten.push(path);
    }
    if (overwritten.length > 0) {
      const dir = freeCopiesDir(journal, record.run, record.ref.story);
      notice(
        { journal },
        `${listed(overwritten)} was written again while the checks ran. The version from just before them is in ${dir}`,
      );
      for (const path of overwritten) moveEntry(this.hiddenDir, dir, path);
    }
    record.hidden = undefined;
    this.save();
  }

  private get root(): string {
    return this.record.checkout.root;
  }

  private get originalsDir(): string {
    return join(this.dir, 'ignored');
  }

  private get hiddenDir(): string {
    return join(this.dir, 'hidden');
  }

  private wasThere(path: string): boolean {
    return Object.hasOwn(this.record.ignoredFiles?.stamps ?? {}, path);
  }

  private copyName(path: string): string {
    return fingerprint(encodePaths(`${path}\0${this.record.ignoredFiles?.stamps[path] ?? ''}`)) ?? '';
  }

  private isAsCopied(path: string): boolean {
    const original = this.wasThere(path)
      ? readWorkingFile(this.originalsDir, this.copyName(path))
      : undefined;
    return original !== undefined && sameBytes(original, readWorkingFile(this.root, path, original.length));
  }

  private list({ ignored, withheld }: Found): { files: string[]; tooLarge: string[] } {
    const { snapshot, paths } = this.record;
    const isWatched = (path: string): boolean =>
      !isExempt(path) && !isManaged(paths, path) && !isSetting(paths, path);
    const files = (snapshot.flagged ?? []).filter((path) => !isManaged(paths, path)).slice(0, MOST_WATCHED);
    const tooLarge: string[] = [];
    for (const entry of [...ignored, ...withheld].filter(isWatched)) {
      const found = filesUnder(this.root, entry, isWatched, MOST_WATCHED - files.length);
      if (found) files.push(...found);
      else tooLarge.push(entry);
    }
    return { files, tooLarge };
  }
}

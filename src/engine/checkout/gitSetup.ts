/** Git's hooks and config are the user's. What an agent does to them must not affect its own commit, or the next. */
import { lstatSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import * as z from 'zod';
import { unlessSystemError } from '../../base/errors';
import { tryParseJson } from '../../base/json';
import { Queue } from '../../base/queue';
import type { Checkout } from '../../git/checkout';
import { hooksIn, readGitConfig } from '../../git/config';
import { ignoredMatcher } from '../../git/status';
import { filesUnder, readWorkingFile } from '../../git/workingFiles';
import { isInside, readText, relativePath, writeState } from '../../workspace/files';
import { type Journal, notice } from '../store/journal';
import { freeCopiesDir } from '../store/slots';
import type { RecoveryRecord } from './recoveryRecord';
import { restoreConfig } from './restoreGitConfig';
import { isSameFile, readSaved, savedFileSchema, writeSaved } from './savedFile';

export interface GitHooks {
  dir: string;
  names: string[];
}

const baselineSchema = z.object({
  /** Null where there was no file. */
  configs: z.record(z.string(), savedFileSchema.nullable()),
  /** Hooks, the scripts beside them, and `info/attributes`. */
  scripts: z.record(z.string(), savedFileSchema.nullable()),
  /** The folders of hooks. One that lies among a checkout's files names that checkout. */
  hookDirs: z.record(z.string(), z.object({ hadHooks: z.boolean(), checkout: z.string().optional() })),
});

type Baseline = z.output<typeof baselineSchema>;

const guards = new WeakMap<Journal, GitSetupGuard>();

/** All worktrees share hooks and config, so stories that run at once share one guard. */
export class GitSetupGuard {
  private baseline?: Baseline;
  private readonly activeSlots = new Set<string>();
  private readonly turns = new Queue();

  private constructor(private readonly journal: Journal) {}

  static of(journal: Journal): GitSetupGuard {
    const guard = guards.get(journal) ?? new GitSetupGuard(journal);
    guards.set(journal, guard);
    return guard;
  }

  /** Copies whatever is not guarded yet, and returns the checkout's hooks. */
  begin(slot: string, checkout: Checkout): Promise<GitHooks> {
    return this.turns.run(async () => {
      const { files, hooksDir } = await readGitConfig(checkout);
      const baseline = (this.baseline ??= { configs: {}, scripts: {}, hookDirs: {} });
      this.activeSlots.add(slot);
      for (const path of files) if (!(path in baseline.configs)) baseline.configs[path] = readSaved(path);
      const names = hooksIn(hooksDir);
      if (!(hooksDir in baseline.hookDirs)) {
        const isAmongFiles = isInside(checkout.root, hooksDir) && !isInside(checkout.commonDir, hooksDir);
        baseline.hookDirs[hooksDir] = {
          hadHooks: names.length > 0,
          checkout: isAmongFiles ? checkout.root : undefined,
        };
        const scripts = [...scriptsIn(hooksDir), join(checkout.commonDir, 'info/attributes')];
        for (const path of scripts) if (!(path in baseline.scripts)) baseline.scripts[path] = readSaved(path);
      }
      // It may hold a copy of credentials in the user's config.
      writeState(this.path, JSON.stringify(baseline), 0o600);
      return { dir: hooksDir, names };
    });
  }

  end(slot: string): void {
    if (this.activeSlots.delete(slot) && this.activeSlots.size === 0) this.forget();
  }

  /** Takes everything as it is now to be the user's, as after they were asked to fix a hook. */
  forget(): void {
    this.baseline = undefined;
    rmSync(this.path, { force: true });
  }

  /** Undoes changes to hooks and to keys that run a command, and reports the others. */
  restore({ record }: { record: RecoveryRecord }): Promise<void> {
    return this.turns.run(() => this.undoChanges(record, () => true));
  }

  /** After a crash. A file that is newer than `quiet` is the user's. */
  async recover(run: string, quiet: number): Promise<void> {
    this.baseline = baselineSchema.safeParse(tryParseJson(readText(this.path) ?? '')).data;
    await this.undoChanges(
      { run },
      (path) => (unlessSystemError(() => lstatSync(path))?.ctimeMs ?? 0) <= quiet,
    );
    this.forget();
  }

  private get path(): string {
    return join(this.journal.dir, 'git-setup.json');
  }

  private async undoChanges(
    { run, checkout, snapshot }: Pick<RecoveryRecord, 'run'> & Partial<RecoveryRecord>,
    isAgents: (path: string) => boolean,
  ): Promise<void> {
    const { baseline, journal } = this;
    if (!baseline) return;
    const hadHooks = Object.values(baseline.hookDirs).some((dir) => dir.hadHooks);
    const keepCopy = (path: string): string => {
      const copy = join(freeCopiesDir(journal, run, 'git'), basename(path));
      writeState(copy, readWorkingFile('', path) ?? '', 0o600);
      return copy;
    };
    for (const [path, saved] of Object.entries(baseline.configs)) {
      if (isSameFile(saved, readSaved(path)) || !isAgents(path)) continue;
      await restoreConfig(journal, path, saved, hadHooks, keepCopy);
      baseline.configs[path] = readSaved(path);
    }

    // A hook that git tracks is part of the story's work, which the guards look at.
    const isIgnored = ignoredMatcher(snapshot?.ignored ?? []);
    const { root } = checkout ?? journal.checkout;
    const isOwn = (path: string): boolean => {
      const holder = Object.entries(baseline.hookDirs).find(([dir]) => isInside(dir, path))?.[1].checkout;
      return (
        isAgents(path) && (holder === undefined || (holder === root && isIgnored(relativePath(root, path))))
      );
    };
    const found = Object.keys(baseline.hookDirs).flatMap(scriptsIn);
    for (const path of [...new Set([...Object.keys(baseline.scripts), ...found])].filter(isOwn)) {
      const [saved = null, now] = [baseline.scripts[path], readSaved(path)];
      if (isSameFile(saved, now)) continue;
      if (!hadHooks && dirname(path) in baseline.hookDirs) {
        baseline.scripts[path] = now;
        notice(
          { journal },
          `The git hook ${path} was installed during the attempt. It stays, and runs from the next story on.`,
        );
        continue;
      }
      const copy = now && keepCopy(path);
      writeSaved(path, saved);
      notice(
        { journal },
        `${path} was ${now ? 'changed' : 'deleted'} during the attempt. Ralph has undone that${copy ? `; the changed copy is ${copy}` : '.'}`,
      );
    }
  }
}

function scriptsIn(dir: string): string[] {
  const isScript = (path: string): boolean => !path.endsWith('.sample');
  return filesUnder(dir, './', isScript, 200)?.map((path) => join(dir, path)) ?? [];
}

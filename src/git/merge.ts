import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { git, gitBytes, GitError, unlessRefused } from './git';
import { resolveCommit } from './history';
import { nulSplit } from './paths';

export async function unmergedPaths(root: string): Promise<string[]> {
  return [...new Set(nulSplit(await git(root, ['diff-files', '--name-only', '-z', '--diff-filter=U'])))];
}

/** Begins a merge for the user to finish. Conflicts are expected, so only one that did not begin is an error. */
export async function beginMerge(root: string, branch: string): Promise<void> {
  try {
    await git(root, ['merge', '--no-ff', '--no-commit', '--no-autostash', branch], {
      settings: 'as-configured',
    });
  } catch (error) {
    if (!(error instanceof GitError) || !(await resolveCommit(root, 'MERGE_HEAD'))) throw error;
  }
}

/** Both sides' changes to `base`. Undefined where they conflict, unless `keepsBoth` is set, or are no text. */
export async function mergeTexts(
  base: Buffer,
  ours: Buffer,
  theirs: Buffer,
  keepsBoth = false,
): Promise<Buffer | undefined> {
  const folder = mkdtempSync(join(tmpdir(), 'ralph-'));
  try {
    const files = { ours, base, theirs };
    for (const [name, bytes] of Object.entries(files)) writeFileSync(join(folder, name), bytes);
    const flags = keepsBoth ? ['--union'] : [];
    return await unlessRefused(gitBytes(folder, ['merge-file', '--stdout', ...flags, ...Object.keys(files)]));
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

import { constants, readdirSync } from 'node:fs';
import { copyFile, mkdir, mkdtemp, realpath, rm, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { codeOf, unlessSystemError } from '../base/errors';
import { checkoutAt } from '../git/checkout';
import { git } from '../git/git';
import { nulSplit } from '../git/paths';
import { ignoredMatcher } from '../git/status';

// Too large for a model to read, and slow to copy.
const LARGEST_FILE = 2 * 1024 * 1024;
const MOST_FILES_OUTSIDE_GIT = 20_000;
const AT_ONCE = 64;
const AGENT_SETTINGS = ['.claude/settings.local.json', 'CLAUDE.local.md'];

/** Copies the project's files as they are now, uncommitted ones too, to a temporary repository. */
export async function copyProject(root: string, signal: AbortSignal): Promise<string> {
  const listed = checkoutAt(root)
    ? nulSplit(await git(root, ['ls-files', '-z', '--cached', '--others', '--exclude-standard']))
    : filesIn(root);
  const isSecret = ignoredMatcher([]);
  const paths = [...new Set([...listed.filter((path) => !isSecret(path)), ...AGENT_SETTINGS])];
  const copy = await realpath(await mkdtemp(join(tmpdir(), 'ralph-plan-')));
  try {
    await git(copy, ['init', '--quiet', '--template=']);
    for (let start = 0; start < paths.length; start += AT_ONCE) {
      signal.throwIfAborted();
      await Promise.all(
        paths.slice(start, start + AT_ONCE).map((path) => copyOne(join(root, path), join(copy, path))),
      );
    }
    return copy;
  } catch (error) {
    await rm(copy, { recursive: true, force: true, maxRetries: 3 });
    throw error;
  }
}

/** A link becomes a file, so that no write can follow it home. */
async function copyOne(from: string, to: string): Promise<void> {
  try {
    const stats = await stat(from);
    await mkdir(dirname(to), { recursive: true });
    if (stats.isFile() && stats.size <= LARGEST_FILE) await copyFile(from, to, constants.COPYFILE_FICLONE);
  } catch (error) {
    if (!['ENOENT', 'ENOTDIR', 'EACCES', 'ELOOP'].includes(codeOf(error) ?? '')) throw error;
  }
}

function filesIn(root: string): string[] {
  const [folders, files]: [string[], string[]] = [[''], []];
  for (const folder of folders) {
    for (const entry of unlessSystemError(() => readdirSync(join(root, folder), { withFileTypes: true })) ??
      []) {
      if (!entry.isDirectory()) files.push(folder + entry.name);
      else if (!/^(?:node_modules|\.(?!ralph$).*)$/.test(entry.name)) folders.push(`${folder}${entry.name}/`);
    }
    if (files.length > MOST_FILES_OUTSIDE_GIT) break;
  }
  return files;
}

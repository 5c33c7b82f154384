/** With `core.fileMode` off git overlooks executable bits, but a check that runs a script does not. */
import type { Checkout } from './checkout';
import { isOn, readGitConfig } from './config';
import { git } from './git';
import { nulJoined } from './paths';
import { statOf } from './workingFiles';

/** Makes one git command notice them. Otherwise it leaves a file alone that differs in nothing else. */
export const SEEING_BITS = ['-c', 'core.fileMode=true'];

/** Asks a file that git has made. On some file systems every file looks executable, and on Windows none does. */
export function hasBits(folder: string, plainFile: string): boolean {
  return process.platform !== 'win32' && !isExecutable(folder, plainFile);
}

/** Tracked files whose bit is not as this index has it. Undefined where git notices that, or the file system has no bits. */
export async function overlookedModes(checkout: Checkout, index: string): Promise<string[] | undefined> {
  const config = await readGitConfig(checkout);
  if (
    !hasBits(checkout.gitDir, 'HEAD') ||
    !config.values.has('core.filemode') ||
    isOn(config, 'core.filemode')
  )
    return undefined;
  const listing = await git(checkout.root, [...SEEING_BITS, 'diff-files', '--raw', '-z'], {
    index,
  });
  return Array.from(
    listing.matchAll(/:(?:100644 100755|100755 100644) [^\0]+\0([^\0]+)\0/g),
    ([, path = '']) => path,
  );
}

/** Gives these files in an index the bits that they have on disk. */
export async function recordExecutableBits(
  root: string,
  index: string,
  paths: readonly string[],
): Promise<void> {
  const files = paths.filter((path) => statOf(root, path)?.isFile());
  for (const isSet of [true, false]) {
    const input = nulJoined(files.filter((path) => isExecutable(root, path) === isSet));
    if (input)
      await git(root, ['update-index', `--chmod=${isSet ? '+' : '-'}x`, '-z', '--stdin'], { index, input });
  }
}

function isExecutable(root: string, path: string): boolean {
  return ((statOf(root, path)?.mode ?? 0n) & 0o100n) !== 0n;
}

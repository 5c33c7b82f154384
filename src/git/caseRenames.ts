import { posix } from 'node:path';
import type { Checkout } from './checkout';
import { isOn, readGitConfig } from './config';
import { git } from './git';
import { nulSplit } from './paths';
import { namesIn } from './workingFiles';

/** Where git ignores letter case, it does not see `button.js` become `Button.js`. Gives each tracked path that has another spelling on disk. */
export async function caseRenames(checkout: Checkout, index: string): Promise<Map<string, string>> {
  const { root } = checkout;
  if (!isOn(await readGitConfig(checkout), 'core.ignorecase')) return new Map();

  const listings = new Map<string, string[]>();
  const spelling = (path: string): string | undefined => {
    const folder = path.includes('/') ? spelling(posix.dirname(path)) : '';
    if (folder === undefined) return undefined;
    const names = listings.get(folder) ?? namesIn(root, folder).map((name) => name.replace(/\/$/, ''));
    listings.set(folder, names);
    const name = posix.basename(path);
    const found = names.includes(name)
      ? name
      : names.find((each) => each.toLowerCase() === name.toLowerCase());
    return found && posix.join(folder, found);
  };
  const tracked = new Set(nulSplit(await git(root, ['ls-files', '-z'], { index })));
  return new Map(
    [...tracked].flatMap((path) => {
      const onDisk = spelling(path);
      return onDisk && !tracked.has(onDisk) ? [[path, onDisk] as const] : [];
    }),
  );
}

import { listed } from '../../base/text';
import { parseGitConfig, setGitConfig } from '../../git/config';
import { maskSecrets } from '../../secrets/secrets';
import { type Journal, notice } from '../store/journal';
import { readSaved, type SavedFile, writeSaved } from './savedFile';

// Keys that run a command, that bring in other config, or that change which files git sees.
const GUARDED_KEY = new RegExp(
  `^(?:${[
    'core.(?:hookspath|fsmonitor|sshcommand|editor|pager|askpass|gitproxy|alternaterefscommand|attributesfile)',
    'core.(?:worktree|bare|filemode|symlinks|ignorecase|sparsecheckout)',
    '(?:alias|filter|hook|include|includeif|pager|protocol|sendemail)\\..*',
    '.*\\.(?:cmd|command|driver|textconv|helper|program|defaultkeycommand|uploadpack|receivepack|vcs)',
    '(?:difftool|mergetool|browser|man)\\..*\\.path',
    'submodule\\..*\\.update',
    'diff.external|sequence.editor|interactive.difffilter|imap.tunnel|init.templatedir|instaweb.httpd',
    'uploadpack.packobjectshook|gc.recentobjectshook',
  ].join('|')})$`,
  'i',
);

/** Undoes the changes to guarded keys in one config file, and reports every change. */
export async function restoreConfig(
  journal: Journal,
  path: string,
  saved: SavedFile | null,
  hadHooks: boolean,
  keepCopy: (path: string) => string,
): Promise<void> {
  const [before, now] = await Promise.all(
    [saved, readSaved(path)].map((file) => parseGitConfig(Buffer.from(file?.bytes ?? '', 'base64'))),
  );
  const keys = [...new Set([...(before?.keys() ?? []), ...(now?.keys() ?? [])])];
  const changed = keys.filter((key) => JSON.stringify(before?.get(key)) !== JSON.stringify(now?.get(key)));
  // A story may install hooks where there were none.
  const undone = changed.filter(
    (key) => !now || (GUARDED_KEY.test(key) && (hadHooks || key !== 'core.hookspath')),
  );
  const staying = changed.filter((key) => !undone.includes(key));
  // A key may hold an address, and that a token.
  const names = (all: string[]): string => maskSecrets(listed(all));
  if (undone.length > 0 || !now) {
    const copy = keepCopy(path);
    if (staying.length === 0) writeSaved(path, saved);
    else for (const key of undone) await setGitConfig(path, key, before?.get(key) ?? []);
    notice(
      { journal },
      `${path} was changed during the attempt${now ? ` (${names(undone)})` : ''}. Ralph has undone that; the changed copy is ${copy}`,
    );
  }
  if (staying.length > 0)
    notice(
      { journal },
      `${path} was changed during the attempt (${names(staying)}). Ralph has left that change in place.`,
    );
}

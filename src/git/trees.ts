/** Reads and edits git's trees. No file on disk is involved. */
import { git } from './git';
import type { Range } from './history';
import { nulJoined } from './paths';
import type { Change } from './status';

/** A file in a tree or an index. A mode of zeros means that there is none. */
export interface Entry {
  path: string;
  mode: string;
  id: string;
}

export interface EntryChange extends Change {
  before: Entry;
  after: Entry;
}

export const SUBMODULE_MODE = '160000';

export function isPresent({ mode }: Pick<Entry, 'mode'>): boolean {
  return Number(mode) > 0;
}

export async function changesIn(root: string, { from, to }: Range): Promise<EntryChange[]> {
  const flags = ['-r', '-z', '--raw', '--no-renames', '--ignore-submodules=none'];
  const output = await git(root, ['diff-tree', ...flags, from, to, '--']);
  return Array.from(
    output.matchAll(/:(\d+) (\d+) (\w+) (\w+) (\w)\0([^\0]+)\0/g),
    ([, oldMode = '', mode = '', oldId = '', id = '', letter, path = '']) => ({
      path,
      kind: letter === 'A' ? 'added' : letter === 'D' ? 'deleted' : 'modified',
      before: { path, mode: oldMode, id: oldId },
      after: { path, mode, id },
    }),
  );
}

/** Without a mode, a file keeps the one that it has. */
export type TreeEdit = Omit<Entry, 'mode'> & Partial<Entry>;

/** Stores a file's bytes as `git add` would, through its filters. */
export async function storeFile(root: string, path: string, input: Buffer): Promise<TreeEdit> {
  return { path, id: await git(root, ['hash-object', '-w', `--path=${path}`, '--stdin'], { input }) };
}

/** Returns the tree of a commit or a tree, with these edits. */
export async function editTree(root: string, tree: string, edits: readonly TreeEdit[]): Promise<string> {
  return (await editFolder(root, tree, edits)) ?? git(root, ['mktree']);
}

/** Undefined where nothing is left in it. */
async function editFolder(
  root: string,
  tree: string | undefined,
  edits: readonly TreeEdit[],
): Promise<string | undefined> {
  const listing = tree ? await git(root, ['ls-tree', '-z', '--full-tree', tree]) : '';
  const entries = new Map(
    Array.from(
      listing.matchAll(/(\d+) (\w+) (\w+)\t([^\0]+)\0/g),
      ([, mode = '', type = '', id = '', name = '']) => [name, { mode, type, id }],
    ),
  );
  const byFolder = new Map<string, TreeEdit[]>();
  for (const edit of edits) {
    const [name = '', ...rest] = edit.path.split('/');
    const old = entries.get(name);
    const { id, mode = old?.mode === '100755' ? old.mode : '100644' } = edit;
    if (rest.length > 0)
      byFolder.set(name, [...(byFolder.get(name) ?? []), { ...edit, path: rest.join('/') }]);
    else if (isPresent({ mode }))
      entries.set(name, { mode, id, type: mode === SUBMODULE_MODE ? 'commit' : 'blob' });
    else entries.delete(name);
  }
  for (const [name, inner] of byFolder) {
    const old = entries.get(name);
    const id = await editFolder(root, old?.type === 'tree' ? old.id : undefined, inner);
    if (id) entries.set(name, { mode: '040000', type: 'tree', id });
    else if (old?.type === 'tree') entries.delete(name);
  }
  const input = nulJoined(
    Array.from(entries, ([name, { mode, type, id }]) => `${mode} ${type} ${id}\t${name}`),
  );
  return input ? git(root, ['mktree', '-z', '--missing'], { input }) : undefined;
}

/** Hands each blob over piece by piece, all from one git process. An empty blob is one empty piece. */
export async function streamBlobs(
  root: string,
  ids: readonly string[],
  onPiece: (id: string, size: number, piece: Buffer) => void,
): Promise<void> {
  let header = '';
  let blob: { id: string; size: number; left: number } | undefined;
  const onOutput = (bytes: Buffer): undefined => {
    for (let at = 0; at < bytes.length;) {
      if (blob) {
        // A line break follows each blob.
        const length = Math.min(blob.left + 1, bytes.length - at);
        onPiece(blob.id, blob.size, bytes.subarray(at, at + Math.min(length, blob.left)));
        at += length;
        if ((blob.left -= length) < 0) blob = undefined;
        continue;
      }
      const end = bytes.indexOf(0x0a, at);
      header += bytes.toString('latin1', at, end < 0 ? undefined : end);
      if (end < 0) return;
      const [id = '', , size] = header.split(' ');
      if (size) blob = { id, size: Number(size), left: Number(size) };
      [header, at] = ['', end + 1];
    }
  };
  if (ids.length > 0) await git(root, ['cat-file', '--batch'], { input: `${ids.join('\n')}\n`, onOutput });
}

/** Questions about commits, and the refs under which Ralph keeps work. */
import { numbered } from '../base/text';
import { git, gitBytes, nulSplit, unlessRefused } from './git';
import type { Change } from './status';

export interface Commit {
  id: string;
  committerEmail: string;
  message: string;
}

/** A piece of work as two commits or trees. */
export interface Range {
  from: string;
  to: string;
}

export function resolveCommit(root: string, name: string): Promise<string | undefined> {
  return unlessRefused(git(root, ['rev-parse', '--verify', '--quiet', `${name}^{commit}`]));
}

export async function isAncestor(root: string, ancestor: string, descendant: string): Promise<boolean> {
  return (
    (await unlessRefused(git(root, ['merge-base', '--is-ancestor', ancestor, descendant]))) !== undefined
  );
}

/** Newest first. */
export async function commitsIn(root: string, { from, to }: Range): Promise<Commit[]> {
  const output = await git(root, [
    'log',
    '-z',
    '--first-parent',
    '--no-show-signature',
    '--format=%H %ce%n%B',
    `${from}..${to}`,
    '--',
  ]);
  return nulSplit(output).map((entry) => {
    const [, id = '', committerEmail = '', message = ''] = /^(\S+) (.*)\n([^]*)/.exec(entry) ?? [];
    return { id, committerEmail, message };
  });
}

export async function changesIn(root: string, { from, to }: Range): Promise<Change[]> {
  const output = await git(root, ['diff-tree', '-r', '-z', '--no-renames', '--name-status', from, to]);
  return [...output.matchAll(/(\w)\0([^\0]+)\0/g)].map(([, letter, path = '']) => ({
    path,
    kind: letter === 'A' ? 'added' : letter === 'D' ? 'deleted' : 'modified',
  }));
}

export function patchOf(
  root: string,
  { from, to }: Range,
  except: readonly string[] = [],
  exceptGlobs: readonly string[] = [],
): Promise<string> {
  const pathspecs = [
    ...except.map((path) => `:(exclude,literal)${path}`),
    ...exceptGlobs.map((glob) => `:(exclude,glob)${glob}`),
  ];
  return git(root, [
    '-c',
    'core.quotePath=false',
    'diff-tree',
    '-r',
    '-p',
    '-M',
    from,
    to,
    '--',
    ...pathspecs,
  ]);
}

/** A file's bytes as a checkout of that commit or tree would have them. */
export function fileAt(root: string, revision: string, path: string): Promise<Buffer | undefined> {
  return unlessRefused(gitBytes(root, ['cat-file', '--filters', `${revision}:${path}`]));
}

// Kept work must not depend on the user's identity or signing key being at hand.
const KEEPER = {
  GIT_AUTHOR_NAME: 'Ralph',
  GIT_AUTHOR_EMAIL: 'ralph@ralph.invalid',
  GIT_COMMITTER_NAME: 'Ralph',
  GIT_COMMITTER_EMAIL: 'ralph@ralph.invalid',
};

/** A commit that no branch holds and no hook sees. */
export function commitTree(
  root: string,
  tree: string,
  parents: readonly string[],
  message: string,
): Promise<string> {
  const args = [
    'commit-tree',
    '--no-gpg-sign',
    ...[...new Set(parents)].flatMap((parent) => ['-p', parent]),
    `${tree}^{tree}`,
  ];
  return git(root, args, { input: message, env: KEEPER });
}

/** Points `refs/ralph/<name>` at a commit, or `<name>-2` and so on where that is taken. Returns the ref. */
export async function keepUnder(root: string, name: string, commit: string): Promise<string> {
  for (let suffix = 1; ; suffix++) {
    const ref = numbered(`refs/ralph/${name}`, suffix);
    if (await resolveCommit(root, ref)) continue;
    await git(root, ['update-ref', ref, commit, '']);
    return ref;
  }
}

export function headOf(root: string): Promise<string> {
  return git(root, ['rev-parse', 'HEAD']);
}

/** Questions about commits, and the refs under which Ralph keeps work. */
import { createHash } from 'node:crypto';
import { numbered } from '../base/text';
import { git, gitBytes, GitError, type GitOptions, unlessRefused } from './git';
import { nulSplit } from './paths';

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
    '--format=%H %ce%n%B',
    `${from}..${to}`,
    '--',
  ]);
  return nulSplit(output).map((entry) => {
    const [, id = '', committerEmail = '', message = ''] = /^(\S+) (.*)\n([^]*)/.exec(entry) ?? [];
    return { id, committerEmail, message };
  });
}

/** Hands a patch over piece by piece, until `onOutput` returns false. */
export async function streamPatch(
  root: string,
  { from, to }: Range,
  except: readonly string[],
  onOutput: NonNullable<GitOptions['onOutput']>,
): Promise<void> {
  const pathspecs = except.map((path) => `:(exclude,literal)${path}`);
  await git(
    root,
    ['diff-tree', '-r', '-p', '-M', '-l1000', '--ignore-submodules=none', from, to, '--', ...pathspecs],
    { onOutput },
  );
}

const LARGEST_READ = 32 * 1024 * 1024;

/** A file's bytes as a checkout of that commit or tree would have them. Undefined for one that is missing or too large. */
export async function fileAt(
  root: string,
  revision: string,
  path: string,
  largest = LARGEST_READ,
): Promise<Buffer | undefined> {
  const pieces: Buffer[] = [];
  let size = 0;
  const onOutput = (bytes: Buffer): boolean => pieces.push(bytes) > 0 && (size += bytes.length) <= largest;
  const output = await unlessRefused(
    git(root, ['cat-file', '--filters', `${revision}:${path}`], { onOutput }),
  );
  return output !== undefined && size <= largest ? Buffer.concat(pieces) : undefined;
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
    try {
      await git(root, ['update-ref', ref, commit, '']);
      return ref;
    } catch (error) {
      // Another story may take the name at any moment, so only a failure can tell.
      if (!(error instanceof GitError) || !(await resolveCommit(root, ref))) throw error;
    }
  }
}

export async function refsUnder(root: string, ...prefixes: string[]): Promise<string[]> {
  return (await git(root, ['for-each-ref', '--format=%(refname)', ...prefixes])).split('\n').filter(Boolean);
}

export async function deleteRefs(root: string, refs: readonly string[]): Promise<void> {
  const input = refs.map((ref) => `delete ${ref}\n`).join('');
  if (input) await git(root, ['update-ref', '--stdin'], { input });
}

export function headOf(root: string): Promise<string> {
  return git(root, ['rev-parse', '--verify', 'HEAD']);
}

export async function mergeBases(root: string, one: string, other: string): Promise<string[]> {
  return (await unlessRefused(git(root, ['merge-base', '--all', one, other])))?.split('\n') ?? [];
}

/** The same for two ranges that add and remove the same lines, wherever in their files those stand. */
export async function changedLinesHash(root: string, { from, to }: Range): Promise<string> {
  const patch = await gitBytes(root, [
    'diff-tree',
    '-r',
    '-p',
    '-U0',
    '--binary',
    '--no-renames',
    from,
    to,
    '--',
  ]);
  return createHash('sha1')
    .update(patch.toString('latin1').replace(/^(?:@@|index) .*/gm, ''))
    .digest('hex');
}

/** The numbers of the lines that a range adds to a file. */
export async function addedLines(root: string, { from, to }: Range, path: string): Promise<Set<number>> {
  const patch = await git(root, ['diff-tree', '-p', '-U0', '--text', from, to, '--', `:(literal)${path}`]);
  return new Set(
    [...patch.matchAll(/^@@ \S+ \+(\d+)(?:,(\d+))? @@/gm)].flatMap(([, start, length = '1']) =>
      Array.from({ length: Number(length) }, (_, index) => Number(start) + index),
    ),
  );
}

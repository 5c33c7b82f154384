/**
 * Gives a folder a `.git` of its own, which borrows the user's objects and shares nothing else with their
 * repository. Ralph never reads it, and writes it anew whenever it resets the folder.
 */
import { cpSync, existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Checkout } from './checkout';
import { type GitConfig, globalConfigFiles, readGitConfig } from './config';
import { git, gitBytes, unlessRefused } from './git';
import { copyIndex } from './indexFile';
import type { WorkingTree } from './workingTree';

// The user's paths, credentials and storage formats, and whatever would sign or start a daemon.
const NOT_COPIED = new RegExp(
  `^(?:${[
    'core\\.(?!autocrlf|eol|ignorecase|symlinks|sparse|precompose|longpaths|excludesfile|attributesfile)',
    'extensions\\.(?!partialclone|objectformat)',
    'remote\\..*\\.(?!(?:url|fetch|promisor|partialclonefilter)$)[^.]+$',
    '(?:credential|http|url|include|includeif|index|feature|gc|maintenance|safe|sendemail|github)\\.',
    '(?:lfs\\.storage|remote\\.pushdefault|.*\\.(?:gpgsign|pushremote))$',
  ].join('|')})`,
);

// What decides which files a checkout has, and the keys of git-crypt and transcrypt.
const SHARED_FILES = ['shallow', 'info/exclude', 'info/attributes', 'git-crypt', 'crypt'];

export interface OwnHead {
  commit: string;
  branch?: string;
}

/** The user's branches and tags, as the text of `packed-refs`. Builds read them for a version, or for what has changed. */
export async function readRefs({ root }: Checkout): Promise<string> {
  const refs = await git(root, [
    'for-each-ref',
    '--format=%(objectname) %(refname)',
    'refs/heads',
    'refs/remotes',
    'refs/tags',
  ]);
  return refs && `${refs}\n`;
}

export async function writeOwnRepository(
  { repository, root, index }: WorkingTree,
  { commit, branch }: OwnHead,
  refs: string,
): Promise<void> {
  const { gitDir, commonDir } = repository;
  const config = await readGitConfig(repository);
  const own = join(root, '.git');
  rmSync(own, { recursive: true, force: true, maxRetries: 3 });
  for (const folder of ['refs/heads', 'objects/info', 'info'])
    mkdirSync(join(own, folder), { recursive: true });
  const files = {
    HEAD: branch ? `ref: refs/heads/${branch}\n` : `${commit}\n`,
    'packed-refs': refs
      .split('\n')
      .filter((line) => line && !line.endsWith(` refs/heads/${branch ?? ''}`))
      .concat(branch ? `${commit} refs/heads/${branch}` : [])
      .map((line) => `${line}\n`)
      .join(''),
    'objects/info/alternates': `${join(commonDir, 'objects').replaceAll('\\', '/')}\n`,
    config: configText(repository, config),
    [GLOBAL_CONFIG]: entriesText(globalConfigFiles().map((value) => ({ key: 'include.path', value }))),
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(own, name), text);
  for (const [folder, name] of [
    ...SHARED_FILES.map((each) => [commonDir, each] as const),
    [gitDir, 'info/sparse-checkout'] as const,
  ])
    if (existsSync(join(folder, name)))
      cpSync(join(folder, name), join(own, name), { recursive: true, dereference: true });
  copyIndex(index, join(own, 'index'));
}

const GLOBAL_CONFIG = 'global-config';

/** Sends `git config --global` to a file that only includes the user's. */
export function ownRepositoryEnvironment(root: string): NodeJS.ProcessEnv {
  return { GIT_CONFIG_GLOBAL: join(root, '.git', GLOBAL_CONFIG) };
}

function configText({ root }: Checkout, { entries }: GitConfig): string {
  const copied = entries
    .filter(({ key }) => !NOT_COPIED.test(key))
    .flatMap(({ key, value }) => {
      if (!/^remote\..*\.url$/.test(key)) return { key, value };
      const address = value.startsWith('.')
        ? resolve(root, value)
        : value.replace(/^(https?:\/\/)[^/@]*@/, '$1');
      return [
        { key, value: address },
        { key: key.replace(/url$/, 'pushurl'), value: '/ralph/never/pushes/from/a/worktree' },
      ];
    });
  const fixed = {
    'core.repositoryformatversion': '1',
    'core.filemode': String(process.platform !== 'win32'),
    'core.fsmonitor': '',
    'core.logallrefupdates': 'true',
    // Hook managers warn of this setting, so it is there only to override the user's.
    ...(entries.some(({ key }) => key === 'core.hookspath') && { 'core.hookspath': '.git/hooks' }),
    'commit.gpgsign': 'false',
    'tag.gpgsign': 'false',
    'gc.auto': '0',
  };
  return entriesText([...copied, ...Object.entries(fixed).map(([key, value]) => ({ key, value }))]);
}

function entriesText(entries: GitConfig['entries']): string {
  const quoted = (text: string): string => `"${text.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
  return entries
    .map(({ key, value }) => {
      const [, section = '', middle, name = ''] = /^([^.]+)(?:\.(.*))?\.([^.]+)$/s.exec(key) ?? [];
      return `[${section}${middle === undefined ? '' : ` ${quoted(middle)}`}]\n\t${name} = ${quoted(value)}\n`;
    })
    .join('');
}

/** Lets one of Ralph's git commands see what was committed or staged in the folder's own repository. */
function withOwnObjects(root: string): NodeJS.ProcessEnv {
  return { GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(join(root, '.git/objects')) };
}

/** The commit that the folder's own repository is on. Undefined where that has been destroyed. */
export function ownHead(root: string): Promise<string | undefined> {
  return unlessRefused(
    git(root, ['rev-parse', '--verify', '--quiet', 'HEAD'], { env: { GIT_DIR: join(root, '.git') } }),
  );
}

/** What is staged in the folder's own repository, as a tree in the user's. That has the commit `known` already. */
export async function stagedTree(
  { repository, root }: WorkingTree,
  gitDir: string,
  known: string,
): Promise<string> {
  const options = {
    env: gitDir === repository.gitDir ? {} : withOwnObjects(root),
    index: join(gitDir, 'index'),
  };
  const tree = await git(repository.root, ['write-tree'], options);
  const pack = await gitBytes(repository.root, ['pack-objects', '--revs', '--stdout', '-q'], {
    ...options,
    input: `${tree}\n^${known}^{tree}\n`,
  });
  await git(repository.root, ['unpack-objects', '-q'], { input: pack });
  return tree;
}

/** Whether the folder's own repository is on this commit or on a later one, or has been destroyed. */
export async function hasKeptHistory(root: string, commit: string): Promise<boolean> {
  // Ralph writes no log, and git begins one as soon as HEAD moves.
  if (!existsSync(join(root, '.git/logs/HEAD'))) return true;
  const head = await ownHead(root);
  const isLater = (): Promise<unknown> =>
    unlessRefused(
      git(root, ['merge-base', '--is-ancestor', commit, 'HEAD'], { env: { GIT_DIR: join(root, '.git') } }),
    );
  return head === undefined || head === commit || (await isLater()) !== undefined;
}

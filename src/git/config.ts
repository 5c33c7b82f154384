/** The config and the hooks that apply to a checkout. */
import { statSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { unlessSystemError } from '../base/errors';
import type { Checkout } from './checkout';
import { git, unlessRefused } from './git';
import { namesIn, stampOf } from './workingFiles';

export interface GitConfig {
  /** Every file that git reads config from, or would if it existed. */
  files: string[];
  hooksDir: string;
  /** The last value of each key. Keys are in lower case, but for their middle part. */
  values: Map<string, string>;
}

const lastRead = new Map<string, { stamps: string; config: GitConfig }>();

/** It asks git again only after one of the files has changed. */
export async function readGitConfig({ root, gitDir, commonDir }: Checkout): Promise<GitConfig> {
  const stampsOf = (files: string[]): string => files.map((file) => stampOf(root, file)).join();
  const known = lastRead.get(gitDir);
  if (known && known.stamps === stampsOf(known.config.files)) return known.config;
  const options = { settings: 'as-configured' } as const;
  const [listing, hooksDir] = await Promise.all([
    git(root, ['config', '--list', '--show-origin', '-z'], options),
    git(root, ['rev-parse', '--git-path', 'hooks'], options),
  ]);
  const entries = Array.from(
    listing.matchAll(/([^\0]*)\0([^\0\n]*)(?:\n([^\0]*))?\0/g),
    ([, origin = '', key = '', value = 'true']) => ({ origin, key, value }),
  );
  const { GIT_CONFIG_GLOBAL, XDG_CONFIG_HOME } = process.env;
  const usual = [
    join(commonDir, 'config'),
    join(gitDir, 'config.worktree'),
    ...(GIT_CONFIG_GLOBAL
      ? [GIT_CONFIG_GLOBAL]
      : [join(homedir(), '.gitconfig'), join(XDG_CONFIG_HOME || join(homedir(), '.config'), 'git/config')]),
  ];
  const origins = entries.flatMap(({ origin }) =>
    origin.startsWith('file:') ? origin.slice('file:'.length) : [],
  );
  const files = [...new Set([...usual, ...origins].map((file) => resolve(root, file)))];
  const config = {
    files,
    hooksDir: resolve(root, hooksDir),
    values: new Map(entries.map(({ key, value }) => [key, value])),
  };
  lastRead.set(gitDir, { stamps: stampsOf(files), config });
  return config;
}

export function isOn({ values }: GitConfig, key: string): boolean {
  return !/^(?:false|no|off|0|)$/i.test(values.get(key) ?? '');
}

// The user's own config may be the broken one, so git must not read it.
const ALONE = {
  settings: 'as-configured',
  env: { GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1' },
} as const;

/** Every value of each key in one config file. Undefined where git cannot read it. */
export async function parseGitConfig(bytes: Buffer): Promise<Map<string, string[]> | undefined> {
  const listing = await unlessRefused(
    git(tmpdir(), ['config', '--file', '-', '--list', '-z'], { ...ALONE, input: bytes }),
  );
  if (listing === undefined) return undefined;
  const values = new Map<string, string[]>();
  for (const [, key = '', value = 'true'] of listing.matchAll(/([^\0\n]+)(?:\n([^\0]*))?\0/g))
    values.set(key, [...(values.get(key) ?? []), value]);
  return values;
}

export async function setGitConfig(file: string, key: string, values: readonly string[]): Promise<void> {
  await unlessRefused(git(tmpdir(), ['config', '--file', file, '--unset-all', key], ALONE));
  for (const value of values)
    await git(tmpdir(), ['config', '--file', file, '--add', '--', key, value], ALONE);
}

/** The names of the hooks that git would run from this folder. */
export function hooksIn(dir: string): string[] {
  const isExecutable = (name: string): boolean => {
    const stats = unlessSystemError(() => statSync(join(dir, name)));
    return stats?.isFile() === true && (process.platform === 'win32' || (stats.mode & 0o111) !== 0);
  };
  return namesIn(dir, '').filter((name) => !name.includes('.') && isExecutable(name));
}

/** The config and the hooks that apply to a checkout. */
import { statSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { unlessSystemError } from '../base/errors';
import type { Checkout } from './checkout';
import { git } from './git';
import { namesIn, stampOf } from './workingFiles';

export interface GitConfig {
  /** Every file that git reads config from, or would if it existed. */
  files: string[];
  hooksDir: string;
  /** The last value of each key. Keys are in lower case, but for their middle part. */
  values: Map<string, string>;
  entries: { key: string; value: string }[];
}

const lastRead = new Map<string, { stamps: string; config: GitConfig }>();

/** Asks git again only after one of the files has changed. */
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
  const usual = [join(commonDir, 'config'), join(gitDir, 'config.worktree'), ...globalConfigFiles()];
  const origins = entries.flatMap(({ origin }) =>
    origin.startsWith('file:') ? origin.slice('file:'.length) : [],
  );
  const files = [...new Set([...usual, ...origins].map((file) => resolve(root, file)))];
  const config = {
    files,
    entries,
    hooksDir: resolve(root, hooksDir),
    values: new Map(entries.map(({ key, value }) => [key, value])),
  };
  lastRead.set(gitDir, { stamps: stampsOf(files), config });
  return config;
}

export function isOn({ values }: GitConfig, key: string): boolean {
  return !/^(?:false|no|off|0|)$/i.test(values.get(key) ?? '');
}

/** The names of the hooks that git would run from this folder. */
export function hooksIn(dir: string): string[] {
  const isExecutable = (name: string): boolean => {
    const stats = unlessSystemError(() => statSync(join(dir, name)));
    return stats?.isFile() === true && (process.platform === 'win32' || (stats.mode & 0o111) !== 0);
  };
  return namesIn(dir, '').filter((name) => !name.includes('.') && isExecutable(name));
}

/** In the order in which git reads them. */
export function globalConfigFiles(): string[] {
  const { GIT_CONFIG_GLOBAL, XDG_CONFIG_HOME } = process.env;
  return GIT_CONFIG_GLOBAL
    ? [GIT_CONFIG_GLOBAL]
    : [join(XDG_CONFIG_HOME || join(homedir(), '.config'), 'git/config'), join(homedir(), '.gitconfig')];
}

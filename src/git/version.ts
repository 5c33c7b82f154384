import { git } from './git';

const OLDEST_GIT = [2, 32] as const;

/** Why this git is too old, if it is. */
export async function gitVersionFault(root: string): Promise<string | undefined> {
  const said = await git(root, ['version'], { settings: 'as-configured' });
  const [major = 0, minor = 0] = /(\d+)\.(\d+)/.exec(said)?.slice(1).map(Number) ?? [];
  const isOld = major < OLDEST_GIT[0] || (major === OLDEST_GIT[0] && minor < OLDEST_GIT[1]);
  return isOld
    ? `Ralph needs git ${OLDEST_GIT.join('.')} or later, and this is ${said}. Install a newer one.`
    : undefined;
}

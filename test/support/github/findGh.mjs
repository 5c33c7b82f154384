// Plain JavaScript, because scripts/test.mjs loads it without a compiler.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import which from 'which';

const VERSION = '2.102';
const PREFIX = join(homedir(), '.cache', 'ralph-dev', `gh-${VERSION}`);

/** The pinned release where micromamba can install it, and otherwise the one on the PATH. */
export function findGh() {
  const pinned = join(PREFIX, 'bin', 'gh');
  const args = ['create', '--yes', '--quiet', '-p', PREFIX, '-c', 'conda-forge', `gh=${VERSION}`];
  if (!existsSync(pinned)) spawnSync('micromamba', args, { stdio: 'inherit' });
  const program = existsSync(pinned) ? pinned : which.sync('gh', { nothrow: true });
  if (!program) throw new Error('The tests of pull requests need gh, or micromamba to install it.');
  return program;
}

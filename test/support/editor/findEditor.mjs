// Plain JavaScript, because scripts/test.mjs loads it without a compiler.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { downloadAndUnzipVSCode } from '@vscode/test-electron';
import which from 'which';

/** @typedef {{ kind: 'desktop' | 'code-server', version: string, executable: string }} FoundEditor */

const CACHE = join(homedir(), '.cache', 'ralph-dev');
const VERSIONS = {
  current: { desktop: '1.114.0', 'code-server': '4.114.0' },
  oldest: { desktop: '1.91.0', 'code-server': '4.99.4' },
};

const onPath = (name) => which.sync(name, { nothrow: true }) ?? undefined;

export function hasDisplay() {
  return process.platform !== 'linux' || Boolean(process.env.DISPLAY ?? process.env.WAYLAND_DISPLAY);
}

/** @returns {string | undefined} */
export function findChromium() {
  return ['chromium', 'chromium-browser', 'google-chrome'].map(onPath).find(Boolean);
}

async function fetchDesktop(version) {
  if (!hasDisplay() && !onPath('Xvfb')) throw new Error('there is no display, and Xvfb is not on PATH');
  mkdirSync(CACHE, { recursive: true });
  return downloadAndUnzipVSCode({ version, cachePath: CACHE, timeout: 5000 });
}

function fetchCodeServer(version) {
  if (!findChromium()) throw new Error('chromium is not on PATH');
  const prefix = join(CACHE, `code-server-${version}`);
  const executable = join(prefix, 'bin', 'code-server');
  if (existsSync(executable)) return executable;

  if (!onPath('micromamba')) throw new Error('micromamba is not on PATH');
  const args = ['create', '--yes', '--quiet', '-p', prefix, '-c', 'conda-forge', `code-server=${version}`];
  const { status } = spawnSync('micromamba', args, { stdio: 'inherit' });
  if (status !== 0) throw new Error(`micromamba exited with ${status}`);
  return executable;
}

const FETCHERS = { desktop: fetchDesktop, 'code-server': fetchCodeServer };

/**
 * Gets the first editor that this machine can run, downloading it once.
 * RALPH_EDITOR=oldest picks the oldest version, and RALPH_EDITOR_KIND allows one kind only.
 * @returns {Promise<FoundEditor>}
 */
export async function findEditor() {
  const { RALPH_EDITOR, RALPH_EDITOR_KIND } = process.env;
  const versions = RALPH_EDITOR === 'oldest' ? VERSIONS.oldest : VERSIONS.current;
  const reasons = [];
  for (const [kind, fetchEditor] of Object.entries(FETCHERS)) {
    try {
      if (RALPH_EDITOR_KIND && RALPH_EDITOR_KIND !== kind) throw new Error('RALPH_EDITOR_KIND rules it out');
      return { kind, version: versions[kind], executable: await fetchEditor(versions[kind]) };
    } catch (error) {
      reasons.push(`  ${kind}: ${error.message}`);
    }
  }
  throw new Error(['No editor is available.', ...reasons].join('\n'));
}

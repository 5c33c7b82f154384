import { findOnPath } from '../workspace/programs';

const PACKAGES = {
  files: { bwrap: 'bubblewrap' },
  full: { bwrap: 'bubblewrap', socat: 'socat', rg: 'ripgrep', which: 'debianutils' },
};

/** What is missing, as far as that shows without starting anything. */
export function sandboxObstacle(mode: keyof typeof PACKAGES): string | undefined {
  if (!['linux', 'darwin'].includes(process.platform) || !['x64', 'arm64'].includes(process.arch))
    return 'The sandbox works only on Linux and macOS. On Windows, run Ralph in WSL 2 or a dev container.';
  const needed = process.platform === 'linux' ? Object.entries(PACKAGES[mode]) : [];
  const missing = needed.flatMap(([program, name]) => (findOnPath(program) ? [] : name));
  return missing.length > 0
    ? `The sandbox needs ${missing.join(', ')}. Install ${missing.length > 1 ? 'them' : 'it'}, for example with "sudo apt install ${missing.join(' ')}".`
    : undefined;
}

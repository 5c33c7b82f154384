import { findOnPath } from '../workspace/programs';

const NEEDS: Partial<Record<NodeJS.Platform, { install: string; packages: Record<string, string> }>> = {
  linux: {
    install: 'sudo apt install',
    packages: { bwrap: 'bubblewrap', socat: 'socat', rg: 'ripgrep', which: 'debianutils' },
  },
  darwin: { install: 'brew install', packages: { rg: 'ripgrep' } },
};

/** What is missing, as far as that shows without starting anything. */
export function sandboxObstacle(): string | undefined {
  const needs = NEEDS[process.platform];
  if (!needs || !['x64', 'arm64'].includes(process.arch))
    return 'The sandbox works only on Linux and macOS. On Windows, run Ralph in WSL 2 or a dev container.';
  const missing = Object.entries(needs.packages).flatMap(([program, name]) =>
    findOnPath(program) ? [] : name,
  );
  return missing.length > 0
    ? `The sandbox needs ${missing.join(', ')}. Install them, for example with "${needs.install} ${missing.join(' ')}".`
    : undefined;
}

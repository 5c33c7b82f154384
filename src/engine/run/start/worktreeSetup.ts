import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { installCommand } from '../../../workspace/checks';
import type { Settings } from '../../../workspace/settings';
import { notice } from '../../store/journal';
import { askUser } from '../ask';
import type { Run } from '../context';

/** Offers the set-up that the lockfile suggests, where the config names none. Returns how to prepare a worktree. */
export async function suggestWorktreeSetup(run: Run): Promise<Settings['worktree']> {
  const { project, settings } = run;
  const { copy, setup } = settings.worktree;
  if (copy.length === 0 && existsSync(join(project.folder, '.env')))
    notice(
      run,
      'A worktree lacks your .env. If the checks need it, add "worktree": {"copy": [".env"]} to the config.',
    );
  const command =
    setup.length === 0 && !copy.includes('node_modules') ? installCommand(project.folder) : undefined;
  if (!command) return settings.worktree;
  const hint = `A worktree starts without installed packages. To have them, add "worktree": {"setup": ["${command}"]} to the config.`;
  const answer = await askUser(run, {
    problem: { code: 'no-worktree-setup' },
    message: `Run "${command}" in each worktree?`,
    details: [hint],
    choices: [
      { id: 'run', label: 'Run It' },
      { id: 'skip', label: 'Go On Without' },
    ],
  });
  if (answer?.choice === 'run') return { copy, setup: [command] };
  notice(run, hint);
  return settings.worktree;
}
